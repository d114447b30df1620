import type { IBufferCell, Terminal } from "@xterm/xterm";
import { coreOf } from "../internals";
import type { Screen } from "./predictor";
import { type Cell, DEFAULT, INVERTED_DEFAULT, RGB, type Row } from "./row";

/** What a predictor sees of a terminal: its cells, which are the same whether output or a snapshot filled them. */
export function screenOf(terminal: Terminal, width: Screen["width"]): Screen {
  return { row: () => readRow(terminal), column: () => terminal.buffer.active.cursorX, width };
}

function readRow(terminal: Terminal): Row {
  const buffer = terminal.buffer.active;
  const painted = coreOf(terminal).coreService.isCursorHidden ? paintedCursor(terminal) : undefined;
  const { x, y } = painted ?? { x: buffer.cursorX, y: buffer.cursorY };
  const line = buffer.getLine(buffer.baseY + y);
  const scratch = buffer.getNullCell();
  const cells: Cell[] = [];
  for (let at = 0; at < terminal.cols; at++)
    cells.push(cellOf(line?.getCell(at, scratch) ?? scratch, at === painted?.x));
  return { x, y, cells, fullScreen: buffer.type === "alternate" };
}

/** Some programs, coding agents among them, hide the cursor and paint their own: the lowest lone inverse character. */
function paintedCursor({ buffer: { active }, cols, rows }: Terminal): { x: number; y: number } | undefined {
  const scratch = active.getNullCell();
  for (let y = rows - 1; y >= 0; y--) {
    const line = active.getLine(active.baseY + y);
    const inverse: number[] = [];
    for (let x = 0; x < cols && inverse.length < 2; x++) {
      if (line?.getCell(x, scratch)?.isInverse() && scratch.getWidth() > 0) inverse.push(x);
    }
    const [x, another] = inverse;
    if (x !== undefined && another === undefined) return { x, y };
  }
  return undefined;
}

function cellOf(cell: IBufferCell, isCursor: boolean): Cell {
  let fg = cell.getFgColor() + (cell.isFgRGB() ? RGB : 0);
  let bg = cell.getBgColor() + (cell.isBgRGB() ? RGB : 0);
  // An echo that cannot be read is none.
  const concealed = cell.isInvisible() || (fg === bg && fg !== DEFAULT);
  if (cell.isInverse() && !isCursor) {
    [fg, bg] = [bg === DEFAULT ? INVERTED_DEFAULT : bg, fg === DEFAULT ? INVERTED_DEFAULT : fg];
  }
  const text = cell.getWidth() === 0 ? "" : (!concealed && cell.getChars()) || " ";
  return { text, fg, bg, dim: !!cell.isDim() };
}
