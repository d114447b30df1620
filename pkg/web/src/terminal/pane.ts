import type { ITheme, Terminal } from "@xterm/xterm";
import type { InputKind, PaneFrame } from "../api/frames";
import type { Size } from "../api/http";
import { createTerminal } from "./create";
import { connectInput, LEAVE_HINT } from "./input";

// xterm.js draws no cursor until it has had the focus or visited the alternate screen.
const WAKE_CURSOR = "\x1b[?1047h\x1b[?1047l";
// Its full reset leaves a hidden cursor hidden.
const SHOW_CURSOR = "\x1b[?25h";

export interface PaneOwner {
  acceptsInput(): boolean;
  input(kind: InputKind, pane: string, bytes: Uint8Array): void;
}

/** One tmux pane's terminal. Out of the document it still parses output, but draws nothing. */
export class Pane {
  private readonly element = document.createElement("div");
  private readonly terminal: Terminal;

  constructor(
    private readonly id: string,
    size: Size,
    owner: PaneOwner,
  ) {
    this.terminal = createTerminal(size);
    this.terminal.write(WAKE_CURSOR);
    // Scripts and tests rely on these two names.
    this.element.dataset.pane = id;
    Object.assign(this.element, { terminal: this.terminal });
    connectInput(this.terminal, this.element, {
      accepts: () => owner.acceptsInput(),
      send: (kind, bytes) => owner.input(kind, id, bytes),
    });
  }

  /** Calls `done` once the frame is parsed, even if the pane is disposed meanwhile. */
  write({ size, bytes }: PaneFrame, done: () => void): void {
    // Resizing from the queue lets earlier output land on the size it was meant for.
    if (size) this.terminal.write(SHOW_CURSOR, () => this.terminal.resize(size.cols, size.rows));
    this.terminal.write(bytes, done);
  }

  /** Puts the terminal in the document. It measures glyphs there, so its looks change only here. */
  show(parent: HTMLElement, theme: ITheme, fontSize: number): void {
    if (this.element.parentElement !== parent) parent.append(this.element);
    this.terminal.options = { theme, fontSize };
    if (this.terminal.element) return;
    this.terminal.open(this.element);
    this.terminal.textarea?.setAttribute("aria-label", `Pane ${this.id}`);
    this.terminal.textarea?.setAttribute("aria-description", LEAVE_HINT);
  }

  /** Keeps a phone's keyboard away while typing would be refused. */
  setTypeable(typeable: boolean): void {
    this.terminal.textarea?.setAttribute("inputmode", typeable ? "text" : "none");
  }

  focus(): void {
    this.terminal.focus();
  }

  hasFocus(): boolean {
    return this.element.contains(document.activeElement);
  }

  dispose(): void {
    this.element.remove();
    this.terminal.write("", () => this.terminal.dispose());
  }
}
