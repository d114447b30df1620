// The row that is being typed into, as a value.

/** A colour is an index into the palette, one of these two, or `RGB` plus its 24 bits. */
export const DEFAULT = -1;
export const INVERTED_DEFAULT = 257;
export const RGB = 1 << 24;

export interface Cell {
  /** A space if it is blank, and empty in the second column of a wide character. */
  text: string;
  fg: number;
  bg: number;
  dim: boolean;
}

export interface Row {
  /** The cursor's place. */
  x: number;
  y: number;
  cells: Cell[];
  fullScreen: boolean;
}

export const textOf = (cells: Cell[]) => cells.map(({ text }) => text).join("");

export const beforeCursor = ({ cells, x }: Row) => textOf(cells.slice(0, x));

/** What an insertion would push along. A gap parts it from a right-hand prompt or a border. */
export function afterCursor({ cells, x }: Row): Cell[] {
  const isBlank = (at: number) => (cells[at]?.text ?? " ") === " ";
  let end = x;
  while (!isBlank(end) || !isBlank(end + 1)) end++;
  return cells.slice(x, end);
}

export const sameCell = (a?: Cell, b?: Cell) => a?.text === b?.text && a?.fg === b?.fg && a?.dim === b?.dim;
