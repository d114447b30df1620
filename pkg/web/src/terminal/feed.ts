import type { Terminal } from "@xterm/xterm";
import type { PaneFrame } from "../api/frames";
import { writeNow } from "./internals";

/** How long a finished selection may keep output waiting. */
export const SELECTION_HOLD_MS = 5000;
const MAX_HELD_BYTES = 1 << 20;

// xterm.js draws no cursor until it has had the focus or visited the alternate screen.
const WAKE_CURSOR = "\x1b[?1047h\x1b[?1047l";
// Its full reset leaves a hidden cursor hidden.
const SHOW_CURSOR = "\x1b[?25h";

export interface FeedEvents {
  pausedChanged(): void;
  /** Output was dropped, so only a snapshot can follow. */
  needSnapshot(): void;
}

/** Writes a pane's frames to its terminal, except while they would move or destroy what is being selected. */
export class Feed {
  /** Frames are waiting. */
  paused = false;
  private dragging = false;
  private held: PaneFrame[] = [];
  private heldBytes = 0;
  private dropped = false;
  private timer?: number;
  /** The text of a selection that no longer holds output up. It can still be copied. */
  private outlived?: string;

  constructor(
    private readonly terminal: Terminal,
    private readonly events: FeedEvents,
  ) {
    writeNow(terminal, WAKE_CURSOR);
    terminal.onSelectionChange(() => {
      if (terminal.hasSelection()) this.outlived = undefined;
      this.review();
    });
  }

  get selectedText(): string {
    return this.outlived ?? this.terminal.getSelection();
  }

  /** Calls `done` once it has finished with the frame. */
  write(frame: PaneFrame, done: () => void): void {
    if (frame.size) [this.held, this.heldBytes, this.dropped] = [[], 0, false];
    if (!this.paused && !this.protecting) {
      if (this.dropped) done();
      else this.apply(frame, done);
      return;
    }
    // Owing credit would stop the other panes too.
    done();
    this.heldBytes += frame.size ? 0 : frame.bytes.length;
    if (this.heldBytes > MAX_HELD_BYTES) [this.held, this.dropped] = [[], true];
    if (!this.dropped) this.held.push(frame);
    if (this.paused) return;
    this.paused = true;
    this.review();
    this.events.pausedChanged();
  }

  setDragging(dragging: boolean): void {
    this.dragging = dragging;
    if (dragging) this.outlived = undefined;
    this.review();
  }

  /** Lets output through, and keeps the selection's text for a copy. */
  release(): void {
    if (this.terminal.hasSelection()) this.outlived = this.selectedText;
    this.resume();
  }

  /** `kept` is what a copy then gives. */
  dropSelection(kept?: string): void {
    this.outlived = kept;
    if (this.terminal.hasSelection()) this.terminal.clearSelection();
  }

  private get protecting(): boolean {
    return this.dragging || (this.outlived === undefined && this.terminal.hasSelection());
  }

  private review(): void {
    clearTimeout(this.timer);
    if (!this.protecting) this.resume();
    else if (this.paused && !this.dragging) this.timer = setTimeout(() => this.release(), SELECTION_HOLD_MS);
  }

  private resume(): void {
    clearTimeout(this.timer);
    if (!this.paused) return;
    this.paused = false;
    this.heldBytes = 0;
    for (const frame of this.held.splice(0)) this.apply(frame);
    if (this.dropped) this.events.needSnapshot();
    this.events.pausedChanged();
  }

  private apply({ size, bytes }: PaneFrame, done?: () => void): void {
    // Resizing from the queue lets earlier output land on the size it was meant for.
    if (size) writeNow(this.terminal, SHOW_CURSOR, () => this.terminal.resize(size.cols, size.rows));
    writeNow(this.terminal, bytes, done);
  }
}
