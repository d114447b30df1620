import { effect, signal } from "@preact/signals";
import { encode, INPUT } from "../api/frames";
import type { Pacer } from "../api/pacer";
import { TRANSFER_TAGS, type TransferFrame } from "../api/transfer-frames";
import type { Tab } from "./tab";

const REDRAW_MS = 100;
const SHOW_SUCCESS_MS = 5_000;

export interface Outcome {
  /** Set if it failed. */
  failure?: string;
  /** What the user must still read, which keeps the notice open. */
  remark?: string;
  /** Of the files uploaded, quoted for a shell. */
  paths?: string[];
}

/** The transfers that have a notice: running, or ended a moment ago, or with something to say. */
export const transfers = signal<Transfer[]>([]);

let lastId = 0;

/** What an upload and a download share: their frames, progress and end. */
export abstract class Transfer {
  abstract readonly direction: "upload" | "download";
  readonly id = ++lastId;
  readonly name = signal("");
  /** Unknown until the Machine is ready. */
  readonly size = signal<number | undefined>(undefined);
  readonly moved = signal(0);
  readonly outcome = signal<Outcome | undefined>(undefined);
  protected abstract readonly pacer: Pacer;
  /** Nothing more is sent once it has ended or was cancelled. */
  protected stopped = false;
  private drawnAt = 0;
  private stopListening?: () => void;
  private stopWatching?: () => void;

  constructor(readonly tab: Tab) {}

  show(): void {
    transfers.value = [...transfers.peek(), this];
  }

  /** The notice stays until the server has answered, since the last file may have arrived meanwhile. */
  cancel(): void {
    this.send("cancel");
    this.stopped = true;
  }

  dismiss(): void {
    this.stopWatching?.();
    transfers.value = transfers.peek().filter((other) => other !== this);
  }

  protected begin(request: object): void {
    this.stopListening = this.tab.on("transfer", (frame) => frame.transfer === this.id && this.hear(frame));
    this.stopWatching = effect(() => {
      if (this.tab.closed.value) this.dismiss();
      if (this.tab.closed.value || !this.tab.control.state.value) {
        this.end({ failure: "The tab lost its connection, which ended the transfer. Reattach, and try again." });
      }
    });
    const payload = new TextEncoder().encode(JSON.stringify(request));
    if (payload.length <= INPUT.paste.maxBytes) this.send(this.direction, payload);
    else this.end({ failure: "Nothing was sent: that is far too many files, or too long a path." });
  }

  protected abstract receive(frame: TransferFrame): void;

  protected send(kind: keyof typeof TRANSFER_TAGS, payload: Uint8Array = new Uint8Array()): void {
    if (!this.stopped) this.tab.send(encode(TRANSFER_TAGS[kind], this.id, payload));
  }

  protected progress(bytes: number): void {
    this.pacer.arrived(bytes, this.tab.input.typedAt);
    if (performance.now() - this.drawnAt < REDRAW_MS && bytes !== this.size.value) return;
    this.drawnAt = performance.now();
    this.moved.value = bytes;
  }

  /** The first outcome stands. */
  protected end(outcome: Outcome): void {
    if (this.outcome.peek()) return;
    this.stopped = true;
    this.stopListening?.();
    this.outcome.value = outcome;
    if (!outcome.failure && !outcome.remark) setTimeout(() => this.dismiss(), SHOW_SUCCESS_MS);
  }

  private hear(frame: TransferFrame): void {
    if (frame.state === "ready") this.size.value = frame.bytes;
    if (frame.state === "failed") {
      this.end({ failure: frame.message, paths: frame.paths });
      if (frame.code === "cancelled" && !frame.paths) this.dismiss();
    } else this.receive(frame);
  }
}
