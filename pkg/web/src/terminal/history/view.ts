import type { IBufferRange, Terminal } from "@xterm/xterm";
import type { Size } from "../../api/http";
import { clamp } from "../clamp";
import { writeNow } from "../internals";
import type { History } from "./history";
import { Layout } from "./layout";
import type { Position, Range } from "./text";

/** Lines that the terminal holds on each side of the screen. It takes 12 bytes for every cell, used or not. */
const REACH = 1000;
/** With fewer lines than this left on one side, the window moves. */
const MARGIN = 200;
const RESET = "\x1bc\x1b[?25l";

export interface Mark extends Range {
  kind: "match" | "current" | "cursor";
}

/** Shows a history through a terminal that holds only a window of it. */
export class View {
  /** A drag is selecting, which moving the window would end. */
  pinned = false;
  private layout: Layout;
  private painted: string[];
  /** It can reach beyond the window. */
  private range?: Range;
  /** What the terminal selected for `range`. Anything else is the user's doing. */
  private drawn = "";
  private readonly marks = Object.assign(document.createElement("div"), { className: "marks" });

  /** Starts as `live` looks, with its scroll position and its selection. */
  constructor(
    readonly terminal: Terminal,
    private readonly history: History,
    live: Terminal,
  ) {
    terminal.element?.querySelector(".xterm-screen")?.append(this.marks);
    const { length, viewportY } = live.buffer.active;
    const selected = live.getSelectionPosition();
    const rowsShown = length - Math.min(viewportY, selected?.start.y ?? length);
    this.painted = history.lines;
    this.layout = this.paint(-rowsShown - REACH, -1);
    const shift = terminal.buffer.active.length - length;
    this.top = viewportY + shift;
    if (selected) this.select(this.rangeOf(selected, shift));
  }

  get top(): number {
    return this.terminal.buffer.active.viewportY;
  }

  private set top(row: number) {
    // xterm.js scrolls by pixels from where its scrollbar is, and the first try only brings that up to date.
    for (let tries = 0; tries < 3 && this.top !== row; tries++) this.terminal.scrollToLine(row);
  }

  get topLine(): number {
    return this.layout.lineAt(this.top);
  }

  get bottomLine(): number {
    return this.layout.lineAt(this.top + this.terminal.rows - 1);
  }

  get lastShown(): Position {
    return this.positionAt(this.terminal.cols - 1, this.terminal.rows - 1);
  }

  get atBottom(): boolean {
    return this.layout.last === -1 && this.top === this.terminal.buffer.active.baseY;
  }

  /** Returns the rows that it could not go. */
  scroll(rows: number): number {
    let left = rows;
    do {
      const from = this.top;
      this.top = clamp(from + left, 0, this.terminal.buffer.active.baseY);
      left -= this.top - from;
    } while (this.update() && left !== 0);
    return left;
  }

  /** Brings a position into view: by the least scrolling, or to the middle. */
  reveal(position: Position, how: "nearest" | "middle"): void {
    const { rows, buffer } = this.terminal;
    if (position.line < this.layout.first || position.line > this.layout.last) this.repaint(position);
    const row = this.rowOf(position);
    if (row >= this.top && row < this.top + rows) return;
    const top = how === "middle" ? row - (rows >> 1) : clamp(this.top, row - rows + 1, row);
    this.top = clamp(top, 0, buffer.active.baseY);
    this.update();
  }

  /** Follows the history and the scroll position with the window. Reports whether that changed. */
  update(): boolean {
    const { first, last, lines } = this.layout;
    const all = this.history.lines;
    const rewritten = all !== this.painted && lines.some((line, index) => line !== all.at(first + index));
    const nearEdge =
      (first > this.history.oldest && this.topLine - first < MARGIN) || (last < -1 && last - this.bottomLine < MARGIN);
    if (this.pinned || !(rewritten || nearEdge)) return false;
    this.repaint(this.positionAt(0, 0));
    return true;
  }

  /** Keeps the top of the view, after a change of size or font. */
  reshape(size: Size): void {
    this.repaint(this.positionAt(0, 0), size);
  }

  /** By a cell of the screen, or of a row beyond it. */
  positionAt(x: number, y: number): Position {
    const { cols, buffer } = this.terminal;
    return this.layout.positionAt(clamp(this.top + y, 0, buffer.active.length - 1) * cols + x);
  }

  cellOf(position: Position): { x: number; y: number } {
    return { x: this.layout.placeOf(position) % this.terminal.cols, y: this.rowOf(position) - this.top };
  }

  get selection(): Range | undefined {
    const selected = this.terminal.getSelectionPosition();
    if (describe(selected) === this.drawn) return this.range;
    const range = selected && this.rangeOf(selected);
    if (!range || !this.range) return range;
    // Shift+click extends from what the window had left of it.
    const isEdge = (ours: Position, theirs: Position) =>
      (ours.line < this.layout.first || ours.line > this.layout.last) &&
      this.layout.placeOf(ours) === this.layout.placeOf(theirs);
    const { from, to } = this.range;
    return { from: isEdge(from, range.from) ? from : range.from, to: isEdge(to, range.to) ? to : range.to };
  }

  get selectedText(): string {
    const range = this.selection;
    if (!range) return "";
    // Only the terminal knows of a rectangle.
    const usersOwn = range !== this.range && range.from.line >= this.layout.first && range.to.line <= this.layout.last;
    return usersOwn ? this.terminal.getSelection() : this.history.textOf(range);
  }

  select(range: Range | undefined): void {
    const { cols } = this.terminal;
    const [start, end] = range ? [this.layout.placeOf(range.from), this.layout.placeOf(range.to)] : [0, 0];
    if (end > start) this.terminal.select(start % cols, Math.floor(start / cols), end - start);
    else this.terminal.clearSelection();
    this.range = range;
    this.drawn = describe(this.terminal.getSelectionPosition());
  }

  mark(marks: Mark[]): void {
    const { cols, rows } = this.terminal;
    const origin = this.top * cols;
    const boxes = marks.flatMap(({ from, to, kind }) => {
      const start = this.layout.placeOf(from) - origin;
      const end = Math.min(Math.max(this.layout.placeOf(to) - origin, start + 1), rows * cols);
      const parts = [];
      for (let place = Math.max(start, 0); place < end; place += cols - (place % cols)) {
        const box = Object.assign(document.createElement("span"), { className: kind });
        const [x, y, width] = [place % cols, Math.floor(place / cols), Math.min(end - place, cols - (place % cols))];
        const share = (cells: number, of: number) => `${(100 * cells) / of}%`;
        Object.assign(box.style, {
          left: share(x, cols),
          top: share(y, rows),
          width: share(width, cols),
          height: share(1, rows),
        });
        parts.push(box);
      }
      return parts;
    });
    this.marks.replaceChildren(...boxes);
  }

  private rowOf(position: Position): number {
    return Math.floor(this.layout.placeOf(position) / this.terminal.cols);
  }

  private rangeOf({ start, end }: IBufferRange, shift = 0): Range {
    const { cols } = this.terminal;
    // A selection that ends with a row does not hold the start of the next line.
    const at = ({ x, y }: IBufferRange["start"]) => {
      const position = this.layout.positionAt((y + shift) * cols + x);
      const line = this.layout.lineAt(y + shift);
      return position.line === line ? position : { line, offset: this.history.textAt(line).length };
    };
    return { from: at(start), to: at(end) };
  }

  private repaint(top: Position, size?: Size): void {
    const selection = this.selection;
    if (size) this.terminal.resize(size.cols, size.rows);
    this.layout = this.paint(top.line - REACH, top.line + this.terminal.rows + REACH);
    this.top = Math.min(this.rowOf(top), this.terminal.buffer.active.baseY);
    this.select(selection);
  }

  private paint(from: number, to: number): Layout {
    const { lines: all, oldest } = this.history;
    const first = clamp(from, oldest, Math.max(-this.terminal.rows, oldest));
    const lines = all.slice(first - oldest, Math.max(to, first + this.terminal.rows) - oldest + 1);
    this.painted = all;
    // A tab takes at most 8 cells, and rows that are not used cost nothing.
    const mostRows = (line: string) => 1 + Math.ceil((8 * line.length) / this.terminal.cols);
    this.terminal.options.scrollback = lines.reduce((rows, line) => rows + mostRows(line), 0);
    // At once, so that the window and its layout never disagree.
    writeNow(this.terminal, RESET + lines.join("\r\n"));
    return new Layout(this.terminal, lines, first);
  }
}

function describe(selected: IBufferRange | undefined): string {
  return selected ? JSON.stringify(selected) : "";
}
