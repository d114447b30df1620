// History is lines of text, with wrapped rows joined. Each line sets and resets its own style.
import type { IBuffer, IBufferCell, IBufferLine, Terminal } from "@xterm/xterm";

/** Lines count back from the newest, which is -1, so that loading older ones moves nothing. */
export interface Position {
  line: number;
  /** In the line's plain text. */
  offset: number;
}

export interface Range {
  from: Position;
  /** One past the end. */
  to: Position;
}

/** What a terminal held at one instant. */
export interface Frozen {
  scrollback: string[];
  screen: string[];
  /** Of the scrollback. */
  rows: number;
  /** Some of it is selected, so no other text may take its place. */
  selected: boolean;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: SGR and OSC 8 start with one.
const STYLING = /\x1b\[[\d;:]*m|\x1b\]8;[^\x1b]*\x1b\\/g;

export function plain(line: string): string {
  return line.includes("\x1b") ? line.replace(STYLING, "") : line;
}

export function compare(a: Position, b: Position): number {
  return a.line - b.line || a.offset - b.offset;
}

/** Like tmux, this puts the main screen's scrollback above the alternate screen too. */
export function freeze(terminal: Terminal): Frozen {
  const { normal, active } = terminal.buffer;
  const scrollback = rowsOf(normal, 0, normal.baseY);
  const screen = rowsOf(active, active.baseY, terminal.rows);
  while (screen[0]?.isWrapped && scrollback.length > 0) screen.unshift(...scrollback.splice(-1));
  const cell = normal.getNullCell();
  return {
    scrollback: joinRows(scrollback, cell),
    screen: joinRows(screen, cell),
    rows: normal.baseY,
    selected: terminal.hasSelection(),
  };
}

function rowsOf(buffer: IBuffer, first: number, count: number): IBufferLine[] {
  return Array.from({ length: count }, (_, y) => buffer.getLine(first + y) ?? []).flat();
}

function joinRows(rows: IBufferLine[], cell: IBufferCell): string[] {
  const lines: string[] = [];
  let [text, style, visible, styled] = ["", "", 0, false];
  rows.forEach((row, y) => {
    const next = rows[y + 1]?.isWrapped ? rows[y + 1] : undefined;
    // A wide character that did not fit left an empty cell.
    const gap = next?.getCell(0)?.getWidth() === 2 && !row.getCell(row.length - 1)?.getChars();
    for (let x = 0; x < row.length - Number(gap); x++) {
      if (!row.getCell(x, cell)?.getWidth()) continue;
      const wanted = styleOf(cell);
      if (wanted !== style) text += `\x1b[0${wanted}m`;
      style = wanted;
      text += cell.getChars() || " ";
      if (cell.getChars().trim() || !cell.isBgDefault() || cell.isInverse()) [visible, styled] = [text.length, !!style];
    }
    if (next) return;
    lines.push(text.slice(0, visible) + (styled ? "\x1b[m" : ""));
    [text, style, visible, styled] = ["", "", 0, false];
  });
  return lines;
}

const ATTRIBUTES = [
  ["isBold", 1],
  ["isDim", 2],
  ["isItalic", 3],
  ["isUnderline", 4],
  ["isBlink", 5],
  ["isInverse", 7],
  ["isInvisible", 8],
  ["isStrikethrough", 9],
  ["isOverline", 53],
] as const;

/** SGR parameters, each after a semicolon. */
function styleOf(cell: IBufferCell): string {
  if (cell.isAttributeDefault()) return "";
  let style = "";
  for (const [isSet, code] of ATTRIBUTES) if (cell[isSet]()) style += `;${code}`;
  if (!cell.isFgDefault()) style += `;38;${colour(cell.getFgColor(), cell.isFgRGB())}`;
  if (!cell.isBgDefault()) style += `;48;${colour(cell.getBgColor(), cell.isBgRGB())}`;
  return style;
}

function colour(value: number, isRGB: boolean): string {
  return isRGB ? `2;${value >> 16};${(value >> 8) & 0xff};${value & 0xff}` : `5;${value}`;
}
