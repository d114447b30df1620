// The keys of tmux's copy mode, vi's and emacs's together, as the bytes that a terminal sends for them.
import { BLANK_LINES, type Cursor, WORD_ENDS, WORD_STARTS } from "./cursor";

const MAX_COUNT = 9999;

/** What the keys act on, besides the cursor. */
export interface Reading {
  rows(): number;
  goToOldest(): void;
  findNext(reverse: boolean): void;
  copyAndLeave(): void;
}

type Action = (cursor: Cursor, reading: Reading, count: number) => void;

const ctrl = (letter: string) => String.fromCharCode(letter.charCodeAt(0) & 0x1f);
const alt = (key: string) => `\x1b${key}`;
const arrow = (letter: string) => [`\x1b[${letter}`, `\x1bO${letter}`];
const byRows =
  (rows: number): Action =>
  (cursor, _, count) =>
    cursor.moveRows(rows * count);
const scrollRows =
  (rows: number): Action =>
  (cursor, _, count) =>
    cursor.scroll(rows * count);
const byPages =
  (pages: number): Action =>
  (cursor, reading, count) =>
    cursor.scroll(Math.trunc(pages * Math.max(reading.rows() - 2, 2)) * count);
const repeated =
  (action: Action): Action =>
  (cursor, reading, count) => {
    for (let done = 0; done < count; done++) action(cursor, reading, 1);
  };

// These three cannot wait their turn, since they decide where the next keys go.
export const LEAVE_KEYS = ["q", "\x1b", ctrl("c")];
export const SEARCH_DOWN_KEYS = ["/", ctrl("s")];
export const SEARCH_UP_KEYS = ["?", ctrl("r")];

const BINDINGS: [string[], Action][] = [
  [[...arrow("A"), "k", ctrl("p")], byRows(-1)],
  [[...arrow("B"), "j", ctrl("n")], byRows(1)],
  [[...arrow("D"), "h", "\x7f"], repeated((cursor) => cursor.left())],
  [[...arrow("C"), "l"], repeated((cursor) => cursor.right())],
  [["\x1b[1;5A", "K", ctrl("y")], scrollRows(-1)],
  [["\x1b[1;5B", "J", ctrl("e")], scrollRows(1)],
  [["\x1b[5~", ctrl("b"), alt("v")], byPages(-1)],
  [["\x1b[6~", ctrl("f"), ctrl("v")], byPages(1)],
  [[ctrl("u")], byPages(-0.5)],
  [[ctrl("d")], byPages(0.5)],
  [["g", alt("<")], (_, reading) => reading.goToOldest()],
  [["G", alt(">")], (cursor) => cursor.moveTo({ line: -1, offset: Number.POSITIVE_INFINITY })],
  [["H"], (cursor) => cursor.moveToRow(0)],
  [["M"], (cursor, reading) => cursor.moveToRow(reading.rows() >> 1)],
  [["L"], (cursor, reading) => cursor.moveToRow(reading.rows() - 1)],
  [["\x1b[1~", "0", ctrl("a")], (cursor) => cursor.moveInLine(0)],
  [["^", alt("m")], (cursor) => cursor.moveInLine(cursor.text.search(/\S/))],
  [["\x1b[4~", "$"], (cursor) => cursor.moveInLine(Number.POSITIVE_INFINITY)],
  [["w"], repeated((cursor) => cursor.seek(WORD_STARTS, 1))],
  [["b", alt("b")], repeated((cursor) => cursor.seek(WORD_STARTS, -1))],
  [["e", alt("f")], repeated((cursor) => cursor.seek(WORD_ENDS, 1))],
  [["{", alt("{")], repeated((cursor) => cursor.seek(BLANK_LINES, -1))],
  [["}", alt("}")], repeated((cursor) => cursor.seek(BLANK_LINES, 1))],
  [["n"], (_, reading) => reading.findNext(false)],
  [["N"], (_, reading) => reading.findNext(true)],
  [[" ", "v", "\0"], (cursor) => cursor.startSelecting(false)],
  [["V"], (cursor) => cursor.startSelecting(true)],
  [["o"], (cursor) => cursor.swapEnds()],
  [[ctrl("g")], (cursor) => cursor.stopSelecting()],
  [["\r", "y", alt("w"), ctrl("w")], (_, reading) => reading.copyAndLeave()],
];

const ACTIONS = new Map(BINDINGS.flatMap(([keys, action]) => keys.map((key) => [key, action] as const)));

export class CopyMode {
  private count = 0;

  constructor(
    readonly cursor: Cursor,
    private readonly reading: Reading,
  ) {}

  /** A key with no meaning does nothing. */
  press(key: string): void {
    const count = this.count;
    const counting = /^[1-9]$/.test(key) || (key === "0" && count > 0);
    this.count = counting ? Math.min(10 * count + Number(key), MAX_COUNT) : 0;
    if (!counting) ACTIONS.get(key)?.(this.cursor, this.reading, count || 1);
  }
}
