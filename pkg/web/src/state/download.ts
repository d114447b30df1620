import { Pacer } from "../api/pacer";
import { CHUNK_BYTES, type TransferFrame } from "../api/transfer-frames";
import { saveFile } from "../ui/save-file";
import type { Tab } from "./tab";
import { type Outcome, Transfer } from "./transfer";

/** Frames move into a Blob this many at a time, since the browser can keep those on disk. */
const FRAMES_PER_BLOB = 32;

/** Saves a file of the Machine, once all of it has come. A relative path starts at the pane's directory. */
export class Download extends Transfer {
  readonly direction = "download";
  protected readonly pacer = new Pacer(CHUNK_BYTES);
  private blobs: Blob[] = [];
  private chunks: BlobPart[] = [];
  private received = 0;

  constructor(tab: Tab, pane: string, path: string) {
    super(tab);
    this.begin({ pane, path, join: true });
  }

  protected receive(frame: TransferFrame): void {
    if (frame.state === "ready") {
      this.name.value = frame.name ?? "";
      this.ask();
    } else if (frame.state === "chunk") {
      if (this.chunks.push(frame.chunk) === FRAMES_PER_BLOB) this.blobs.push(new Blob(this.chunks.splice(0)));
      this.received += frame.chunk.length;
      this.progress(this.received);
      this.ask();
    } else if (frame.state === "done") {
      saveFile(this.name.value, [...this.blobs, ...this.chunks]);
      this.end({});
    }
  }

  protected override end(outcome: Outcome): void {
    this.blobs = [];
    this.chunks = [];
    super.end(outcome);
  }

  private ask(): void {
    for (let length = this.pacer.admit(); length > 0; length = this.pacer.admit()) {
      this.send("ask", Uint8Array.of(0, 0, 0, length / CHUNK_BYTES));
    }
  }
}
