// Selects by finger. A place is a cell's number, counted through the whole buffer: row × columns + column.
import type { Terminal } from "@xterm/xterm";
import { clamp } from "./clamp";
import type { Point } from "./touch-gestures";

// Paths and URLs are one word.
const WORD_BREAK = /^[\s()[\]{}<>'"`,;|│┃]?$/;

/** `end` is one past the last cell. */
export interface Span {
  start: number;
  end: number;
}

/** The terminal's first cell, in the viewport. */
export function firstCell(terminal: Terminal): DOMRect {
  const screen = terminal.element?.querySelector(".xterm-screen")?.getBoundingClientRect() ?? new DOMRect();
  return new DOMRect(screen.x, screen.y, screen.width / terminal.cols, screen.height / terminal.rows);
}

/** The cell in view that is nearest to a point. */
export function placeAt(terminal: Terminal, { x, y }: Point): number {
  const cell = firstCell(terminal);
  const column = clamp(Math.floor((x - cell.x) / cell.width), 0, terminal.cols - 1);
  const row = clamp(Math.floor((y - cell.y) / cell.height), 0, terminal.rows - 1);
  return (terminal.buffer.active.viewportY + row) * terminal.cols + column;
}

export function cellOf(terminal: Terminal, place: number): DOMRect {
  const cell = firstCell(terminal);
  cell.x += (place % terminal.cols) * cell.width;
  cell.y += (Math.floor(place / terminal.cols) - terminal.buffer.active.viewportY) * cell.height;
  return cell;
}

export function selection(terminal: Terminal): Span | undefined {
  const range = terminal.getSelectionPosition();
  if (!range) return undefined;
  return { start: range.start.y * terminal.cols + range.start.x, end: range.end.y * terminal.cols + range.end.x };
}

export function select(terminal: Terminal, { start, end }: Span): void {
  terminal.select(start % terminal.cols, Math.floor(start / terminal.cols), end - start);
}

/** The whole lines that a span touches, with the rows that they wrap onto. */
export function linesAround({ cols, buffer }: Terminal, { start, end }: Span): Span {
  let first = Math.floor(start / cols);
  let last = Math.floor((end - 1) / cols);
  while (first > 0 && buffer.active.getLine(first)?.isWrapped) first--;
  while (buffer.active.getLine(last + 1)?.isWrapped) last++;
  const span = { start: first * cols, end: (last + 1) * cols };
  while (span.end > span.start + 1 && textAt({ cols, buffer }, span.end - 1).trim() === "") span.end--;
  return span;
}

/** The word under a finger, which covers several cells. */
export function wordAt(terminal: Terminal, near: number): Span {
  const inWord = (at: number) => !WORD_BREAK.test(textAt(terminal, at));
  const inRow = (at: number) => Math.floor(at / terminal.cols) === Math.floor(near / terminal.cols);
  const place = [0, -1, 1, -2, 2].map((step) => near + step).find((at) => inRow(at) && inWord(at));
  if (place === undefined) return { start: near, end: near + 1 };
  const word = { start: place, end: place + 1 };
  const line = linesAround(terminal, word);
  while (word.start > line.start && inWord(word.start - 1)) word.start--;
  while (word.end < line.end && inWord(word.end)) word.end++;
  return word;
}

/** Both halves of a wide character give it. */
function textAt({ cols, buffer }: Pick<Terminal, "cols" | "buffer">, place: number): string {
  const line = buffer.active.getLine(Math.floor(place / cols));
  const cell = line?.getCell(place % cols);
  return (cell?.getWidth() === 0 ? line?.getCell((place % cols) - 1) : cell)?.getChars() ?? "";
}
