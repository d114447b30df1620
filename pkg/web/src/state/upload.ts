import { Pacer } from "../api/pacer";
import { CHUNK_BYTES, type TransferFrame } from "../api/transfer-frames";
import { count } from "../ui/format";
import type { Tab } from "./tab";
import { Transfer } from "./transfer";

const READ_BYTES = 32 * CHUNK_BYTES;
/** 8 ms at 2 Mbit/s. */
const SHORTEST_CHUNK = 2 << 10;

/** Uploads files for a pane, if the tab may write. Private ones stay out of the pane's directory. */
export function upload(tab: Tab, pane: string, files: File[], options: { private?: boolean } = {}): void {
  if (files.length === 0 || !tab.control.claim(pane)) return;
  // The path is typed there, and the user goes on from it.
  if (pane !== tab.activePane.value?.id) tab.selectPane(pane);
  new Upload(tab, files, { pane, ...options }).show();
}

/** Asks for files with the browser's own dialog, which needs a click or a key to have just happened. */
export function chooseAndUpload(tab: Tab, pane: string): void {
  if (!tab.control.claim(pane)) return;
  const picker = Object.assign(document.createElement("input"), { type: "file", multiple: true, hidden: true });
  picker.oncancel = () => picker.remove();
  picker.onchange = () => {
    picker.remove();
    upload(tab, pane, [...(picker.files ?? [])]);
  };
  // Safari drops the events of an input that is not in the document.
  document.body.append(picker);
  picker.click();
}

class Upload extends Transfer {
  readonly direction = "upload";
  protected readonly pacer = new Pacer(SHORTEST_CHUNK);
  private detour?: string;
  private onRoom?: () => void;

  constructor(
    tab: Tab,
    private readonly files: File[],
    place: { pane: string; private?: boolean },
  ) {
    super(tab);
    this.name.value = files.length === 1 && files[0] ? files[0].name : count(files.length, "file");
    this.begin({ ...place, files: files.map(({ name, size }) => ({ name, size })) });
  }

  protected receive(frame: TransferFrame): void {
    if (frame.state === "ready") {
      this.detour = frame.detour && `${frame.detour} The upload went here instead:`;
      void this.sendFiles();
    } else if (frame.state === "written") {
      this.progress(frame.bytes);
      this.onRoom?.();
    } else if (frame.state === "done") {
      const untyped = frame.typed ? undefined : "Nothing was typed: the tab no longer has control, or the pane closed.";
      this.end({ paths: frame.paths, remark: [untyped, this.detour].filter(Boolean).join(" ") });
    }
  }

  private async sendFiles(): Promise<void> {
    for (const file of this.files) {
      for (let start = 0; start < file.size && !this.stopped; start += READ_BYTES) {
        const block = await this.read(file, start);
        for (let offset = 0; offset < block.length; ) {
          const length = this.pacer.admit(block.length - offset);
          if (length > 0) this.send("chunk", block.subarray(offset, offset + length));
          else await this.room();
          offset += length;
        }
      }
    }
  }

  private room(): Promise<void> {
    return new Promise((resolve) => {
      this.onRoom = resolve;
    });
  }

  private async read(file: File, start: number): Promise<Uint8Array> {
    try {
      return new Uint8Array(await file.slice(start, start + READ_BYTES).arrayBuffer());
    } catch {
      this.cancel();
      this.end({ failure: `The browser cannot read “${file.name}”. It may have changed or moved; try again.` });
      return new Uint8Array();
    }
  }
}
