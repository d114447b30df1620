// What a row will look like once some keys have echoed.
import { afterCursor, type Cell, DEFAULT, type Row } from "./row";

/** A character, or with a width of -1 a Backspace. */
export interface Edit {
  text: string;
  width: number;
}

export interface GuessedCell extends Cell {
  predicted?: boolean;
}

/** The part of a row to draw over it, from column `x`. It covers the real cursor. */
export interface Guess {
  x: number;
  y: number;
  cells: GuessedCell[];
  cursor: number;
  /** How many columns the cursor is ahead of the real one. */
  ahead: number;
}

const BLANK: Cell = { text: " ", fg: DEFAULT, bg: DEFAULT, dim: false };

/** Changes the cells before a cursor as an echo would. */
export function applyEdit(cells: GuessedCell[], { text, width }: Edit, like = BLANK): void {
  if (width < 0) {
    if (cells.pop()?.text === "") cells.pop();
    return;
  }
  cells.push({ ...like, text, predicted: true });
  if (width === 2) cells.push({ ...like, text: "" });
}

export function guess(row: Row, edits: Edit[], inserting: boolean): Guess | undefined {
  const cols = row.cells.length;
  const like = row.cells[row.x - 1] ?? BLANK;
  const cells: GuessedCell[] = row.cells.slice(0, row.x);
  let from = row.x;
  for (const edit of edits) {
    // Programs differ in how they wrap, so the last column and what follows it are left to them.
    if (Math.max(cells.length, cells.length + edit.width) >= cols) break;
    applyEdit(cells, edit, like);
    from = Math.min(from, cells.length);
  }
  const cursor = cells.length;
  if (from === row.x && cursor === row.x) return undefined;

  const pushed = inserting ? afterCursor(row) : [];
  cells.push(...pushed);
  while (cells.length < row.x + pushed.length) cells.push({ ...like, text: " " });
  // The cursors' own cells, and the rest of a wide character that is half covered.
  const whole = cells.length;
  for (let at = whole; at <= Math.max(cursor, row.x) || row.cells[at]?.text === ""; at++) {
    const cell = row.cells[at] ?? BLANK;
    cells.push(at === whole && cell.text === "" ? { ...cell, text: " " } : cell);
  }
  return { x: from, y: row.y, cells: cells.slice(from, cols), cursor, ahead: cursor - row.x };
}
