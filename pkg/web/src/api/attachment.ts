import {
  type ClientFrame,
  decodePaneFrame,
  encodeCredit,
  encodeInput,
  type InputKind,
  type PaneFrame,
  type ServerFrame,
  type Target,
} from "./frames";
import { Heartbeat } from "./heartbeat";
import { pageBase } from "./http";
import type { Login } from "./login";
import type { Problem } from "./problem";
import { decodeChunk } from "./transfer-frames";

const ATTACH_WAIT_MS = 20_000;
// An eighth of what the server lets us owe, so that batching alone never stops the output.
const CREDIT_BATCH_BYTES = 32 << 10;
const CREDIT_DELAY_MS = 10;

/** Lets control move between this page's tabs. */
const PAGE_ID = crypto.getRandomValues(new Uint32Array(4)).join("-");

export interface AttachmentEvents {
  onFrame(frame: ServerFrame): void;
  /** Must call `done` once, when it has finished with the frame. */
  onPaneFrame(frame: PaneFrame, done: () => void): void;
  onSilent(silent: boolean): void;
  /** The last event. */
  onEnd(problem: Problem): void;
}

/** One WebSocket, from hello to end. It never reconnects, and drops whatever it cannot send at once. */
export class Attachment {
  private readonly socket = new WebSocket(new URL("api/v1/attach", pageBase).href.replace(/^http/, "ws"));
  private readonly attachTimer = setTimeout(() => this.lost("The server did not answer in time."), ATTACH_WAIT_MS);
  private readonly heartbeat = new Heartbeat({
    ping: () => this.send({ type: "ping" }),
    unsent: () => this.socket.bufferedAmount,
    onSilent: (silent) => this.events.onSilent(silent),
    onDead: () => this.lost("The server stopped answering."),
  });
  private credit = 0;
  private creditTimer?: number;

  constructor(
    login: Login,
    target: Target,
    private readonly events: AttachmentEvents,
  ) {
    this.socket.binaryType = "arraybuffer";
    this.socket.onclose = () => this.lost("The server cannot be reached.");
    this.socket.onopen = () => {
      this.socket.onclose = () => this.lost("The connection to the server was lost.");
      this.send({ type: "hello", ...login });
      this.send({ type: "attach", page: PAGE_ID, deflate: true, ...target });
    };
    this.socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      clearTimeout(this.attachTimer);
      this.heartbeat.heard();
      if (typeof data === "string") this.receiveText(JSON.parse(data));
      else this.receiveBinary(data);
    };
  }

  send(frame: ClientFrame | Uint8Array<ArrayBuffer>): void {
    this.write(frame instanceof Uint8Array ? frame : JSON.stringify(frame));
  }

  sendInput(kind: InputKind, pane: string, bytes: Uint8Array): void {
    this.write(encodeInput(kind, pane, bytes));
  }

  /** Checks now that the server is still there. */
  probe(): void {
    this.heartbeat.probe();
  }

  /** No event follows. */
  close(): void {
    clearTimeout(this.attachTimer);
    this.heartbeat.stop();
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close(1000);
  }

  private write(data: string | Uint8Array<ArrayBuffer>): void {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(data);
  }

  private receiveText(frame: ServerFrame): void {
    if (frame.type === "end") this.end({ ...frame, code: frame.cause ?? frame.code });
    else this.events.onFrame(frame);
  }

  private receiveBinary(data: ArrayBuffer): void {
    const chunk = decodeChunk(data);
    if (chunk) {
      this.events.onFrame(chunk);
      return;
    }
    const done = () => this.returnCredit(data.byteLength);
    const frame = decodePaneFrame(data);
    if (frame) this.events.onPaneFrame(frame, done);
    else done();
  }

  private returnCredit(count: number): void {
    this.credit += count;
    if (this.credit >= CREDIT_BATCH_BYTES) this.flushCredit();
    else this.creditTimer ??= setTimeout(() => this.flushCredit(), CREDIT_DELAY_MS);
  }

  private flushCredit(): void {
    clearTimeout(this.creditTimer);
    this.creditTimer = undefined;
    this.write(encodeCredit(this.credit));
    this.credit = 0;
  }

  private lost(message: string): void {
    this.end({ code: "no_server", message });
  }

  private end(problem: Problem): void {
    this.close();
    this.events.onEnd(problem);
  }
}
