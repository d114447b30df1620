import { clamp } from "../clamp";
import type { History } from "./history";
import { compare, type Position, type Range } from "./text";
import type { View } from "./view";

export const WORD_STARTS = /(?<![\p{L}\p{N}_])[\p{L}\p{N}_]|(?<![^\p{L}\p{N}_\s])[^\p{L}\p{N}_\s]/gu;
export const WORD_ENDS = /[\p{L}\p{N}_](?![\p{L}\p{N}_])|[^\p{L}\p{N}_\s](?![^\p{L}\p{N}_\s])/gu;
export const BLANK_LINES = /^$/g;

/** With the marks that combine with it. */
const CHARACTER = /\P{M}\p{M}*/uy;

/** The cursor of copy mode, and the selection that it makes. */
export class Cursor {
  at: Position;
  private anchor?: { at: Position; wholeLines: boolean };
  /** Where moving up and down aims, across shorter lines. */
  private column: number;

  constructor(
    private readonly view: View,
    private readonly history: History,
    x: number,
    y: number,
  ) {
    this.at = view.positionAt(x, y);
    this.column = x;
  }

  get cell(): Range {
    return { from: this.at, to: this.after(this.at) };
  }

  get text(): string {
    return this.history.textAt(this.at.line);
  }

  moveTo({ line, offset }: Position, how: "nearest" | "middle" = "nearest"): void {
    this.place({ line: clamp(line, this.history.oldest, -1), offset }, how);
    this.column = this.view.cellOf(this.at).x;
  }

  moveInLine(offset: number): void {
    this.moveTo({ line: this.at.line, offset });
  }

  moveToRow(y: number): void {
    this.place(this.view.positionAt(this.column, y), "nearest");
  }

  moveRows(rows: number): void {
    const y = this.view.cellOf(this.at).y + rows;
    const within = clamp(y, 0, this.view.terminal.rows - 1);
    this.view.scroll(y - within);
    this.moveToRow(within);
  }

  /** Scrolls the text under the cursor, and at an end moves the cursor instead. */
  scroll(rows: number): void {
    const { y } = this.view.cellOf(this.at);
    this.moveToRow(clamp(y + this.view.scroll(rows), 0, this.view.terminal.rows - 1));
  }

  /** After the view has moved without it. */
  keepInView(): void {
    const { y } = this.view.cellOf(this.at);
    const within = clamp(y, 0, this.view.terminal.rows - 1);
    if (y !== within) this.moveToRow(within);
  }

  left(): void {
    const { line, offset } = this.at;
    if (offset > 0) this.moveInLine(offset - 1);
    else if (line > this.history.oldest) this.moveTo({ line: line - 1, offset: Number.POSITIVE_INFINITY });
  }

  right(): void {
    const next = this.after(this.at);
    if (next.offset < this.text.length) this.moveTo(next);
    else if (next.line < -1) this.moveTo({ line: next.line + 1, offset: 0 });
  }

  /** Goes to the nearest match of a pattern, in one direction. */
  seek(pattern: RegExp, direction: 1 | -1): void {
    for (let line = this.at.line; line >= this.history.oldest && line < 0; line += direction) {
      const stops = Array.from(this.history.textAt(line).matchAll(pattern), ({ index }) => ({ line, offset: index }));
      const beyond = stops.filter((stop) => compare(stop, this.at) * direction > 0).at(direction > 0 ? 0 : -1);
      if (beyond) {
        this.moveTo(beyond);
        return;
      }
    }
  }

  startSelecting(wholeLines: boolean): void {
    this.anchor = { at: this.at, wholeLines };
    this.showSelection();
  }

  stopSelecting(): void {
    this.anchor = undefined;
    this.view.select(undefined);
  }

  swapEnds(): void {
    if (!this.anchor) return;
    const other = this.anchor.at;
    this.anchor.at = this.at;
    this.moveTo(other);
  }

  /** It rests on the start of a character, and never past a line's last. */
  private place({ line, offset }: Position, how: "nearest" | "middle"): void {
    const text = this.history.textAt(line);
    let start = clamp(offset, 0, text.length - 1);
    while (start > 0 && /^[\udc00-\udfff\p{M}]/u.test(text.slice(start, start + 2))) start--;
    this.at = { line, offset: start };
    this.view.reveal(this.at, how);
    this.showSelection();
  }

  private after({ line, offset }: Position): Position {
    CHARACTER.lastIndex = offset;
    return { line, offset: offset + (CHARACTER.exec(this.history.textAt(line))?.[0].length ?? 0) };
  }

  private showSelection(): void {
    if (!this.anchor) return;
    const [from, last] = compare(this.anchor.at, this.at) < 0 ? [this.anchor.at, this.at] : [this.at, this.anchor.at];
    const lineEnd = { line: last.line, offset: this.history.textAt(last.line).length };
    this.view.select(
      this.anchor.wholeLines ? { from: { ...from, offset: 0 }, to: lineEnd } : { from, to: this.after(last) },
    );
  }
}
