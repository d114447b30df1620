import type { Terminal } from "@xterm/xterm";
import { type Position, plain } from "./text";

/** For each character of a line, and then for its end. */
interface Stops {
  offsets: number[];
  places: number[];
}

/**
 * Where a terminal put the lines that were written to it. A place is a cell's number: row × columns + column.
 * It is read from the terminal, so that no width or wrap is worked out twice.
 */
export class Layout {
  private readonly firstRows: number[] = [];
  private readonly stops = new Map<number, Stops>();

  constructor(
    private readonly terminal: Terminal,
    readonly lines: string[],
    /** The position of the first line. */
    readonly first: number,
  ) {
    const buffer = terminal.buffer.active;
    for (let y = 0; y < buffer.length && this.firstRows.length < lines.length; y++) {
      if (!buffer.getLine(y)?.isWrapped) this.firstRows.push(y);
    }
  }

  get last(): number {
    return this.first + this.lines.length - 1;
  }

  lineAt(row: number): number {
    return this.first + lastAtMost(this.firstRows, row);
  }

  /** The character in a cell, or the line's end if the cell is past it. */
  positionAt(place: number): Position {
    const line = this.lineAt(Math.floor(place / this.terminal.cols));
    const { offsets, places } = this.stopsOf(line);
    return { line, offset: place < (places[0] ?? 0) ? 0 : (offsets[lastAtMost(places, place)] ?? 0) };
  }

  /** A position outside the lines gives their nearer end. */
  placeOf({ line, offset }: Position): number {
    if (line < this.first) return 0;
    const { offsets, places } = this.stopsOf(Math.min(line, this.last));
    return places.at(line > this.last ? -1 : lastAtMost(offsets, offset)) ?? 0;
  }

  private stopsOf(line: number): Stops {
    const stops = this.stops.get(line) ?? this.measure(line - this.first);
    this.stops.set(line, stops);
    return stops;
  }

  private measure(index: number): Stops {
    const { cols, buffer } = this.terminal;
    const text = plain(this.lines[index] ?? "");
    const stops: Stops = { offsets: [], places: [] };
    const cell = buffer.active.getNullCell();
    const firstRow = this.firstRows[index] ?? 0;
    let [offset, end] = [0, firstRow * cols];
    const stop = (place: number, length: number) => {
      stops.offsets.push(offset);
      stops.places.push(place);
      offset += length;
    };
    for (let y = firstRow; y < (this.firstRows[index + 1] ?? buffer.active.length); y++) {
      const row = buffer.active.getLine(y);
      for (let x = 0; x < cols; x++) {
        const chars = row?.getCell(x, cell)?.getChars();
        if (!chars) continue;
        // A tab leaves empty cells.
        while (text[offset] === "\t") stop(end, 1);
        stop(y * cols + x, chars.length);
        end = y * cols + x + cell.getWidth();
      }
    }
    offset = text.length;
    stop(end, 0);
    return stops;
  }
}

/** In a rising list, the index of the last number that is at most `value`, or else 0. */
function lastAtMost(list: number[], value: number): number {
  let [low, high] = [0, list.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((list[middle] ?? 0) <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
