// The same digest as the server takes of tmux's pane, in pkg/projection/check.go.
import type { IBufferCell, IBufferLine, Terminal } from "@xterm/xterm";
import { coreOf, extendedOf } from "./internals";

const CHECKED_HISTORY = 24;
const [LOOSE_BLANKS, WITH_LINKS] = [1, 2];
const [INDEXED, DIRECT] = [1 << 24, 2 << 24];
const SPACE = 0x20;
const LINKED = 1 << 13;
// Overline, inverse, strikethrough and the underline's style.
const DRAWS_ON_SPACES = 1 | (1 << 7) | (1 << 9) | (7 << 10);

type Character = [code: number, attributes: number, foreground: number, background: number, underline: number];

/** `readings` has a digit for each row, and `minor` is the x of tmux 3.x. */
export function digest(terminal: Terminal, readings: string, minor: number, screenOnly: boolean): number {
  let hash = 0x811c9dc5;
  const add = (...numbers: (number | boolean)[]) => {
    for (const n of numbers) {
      for (let shift = 24; shift >= 0; shift -= 8) hash = Math.imul(hash ^ ((Number(n) >>> shift) & 0xff), 0x01000193);
    }
  };
  const { cols, rows, modes, buffer } = terminal;
  const { active } = buffer;
  const core = coreOf(terminal);
  const history = screenOnly ? 0 : Math.min(active.baseY, CHECKED_HISTORY);
  add(cols, rows, history + rows, Math.min(active.cursorX, cols - Number(!modes.wraparoundMode)), active.cursorY);
  add(core.buffer.scrollTop, core.buffer.scrollBottom, active.type === "alternate", !core.coreService.isCursorHidden);
  add(modes.wraparoundMode, modes.originMode, modes.insertMode);
  add(modes.applicationCursorKeysMode, modes.applicationKeypadMode);
  add(...["vt200", "drag", "any"].map((mode) => mode === modes.mouseTrackingMode));
  add(core.coreMouseService.activeEncoding === "SGR");

  const cell = active.getNullCell();
  let hadText = false;
  for (let y = 0; y < history + rows; y++) {
    const line = active.getLine(active.baseY - history + y);
    const characters = line ? read(line, cols, cell, Number(readings[y] ?? 0), minor) : [];
    for (const character of characters) add(...character);
    const hasText = characters.some(([code]) => code !== SPACE);
    add(hadText && hasText && rows > 1 && !!line?.isWrapped);
    hadText = hasText;
  }
  return hash >>> 0;
}

function read(line: IBufferLine, cols: number, cell: IBufferCell, reading: number, minor: number): Character[] {
  const loose = (reading & LOOSE_BLANKS) !== 0;
  const characters: Character[] = [];
  let shown = 0;
  for (let x = 0; x < cols; x++) {
    line.getCell(x, cell);
    const text = cell.getChars();
    if (cell.getWidth() === 0 && !text) continue;
    const [attributes, foreground, background, underline] = looksOf(cell, (reading & WITH_LINKS) !== 0, minor);
    // A mark that found nothing to join has taken a column, which it never does in tmux.
    for (const character of cell.getWidth() === 0 ? `\0${text}` : text || " ") {
      const code = character.codePointAt(0) ?? SPACE;
      if (code !== SPACE || (!loose && attributes & DRAWS_ON_SPACES)) {
        shown = characters.push([code, attributes, foreground, background, underline]);
      } else if (!loose) {
        characters.push([SPACE, 0, 0, background, 0]);
        if (background !== 0 && minor !== 3) shown = characters.length;
      } else if (characters.at(-1)?.[0] !== SPACE) characters.push([SPACE, 0, 0, 0, 0]);
    }
  }
  return characters.slice(0, shown);
}

function looksOf(cell: IBufferCell, withLinks: boolean, minor: number): [number, number, number, number] {
  if (cell.isAttributeDefault()) return [0, 0, 0, 0];
  const { urlId, underlineStyle, underlineColor } = extendedOf(cell);
  const bySGR = [
    [cell.isOverline(), cell.isBold(), cell.isDim(), cell.isItalic(), 0],
    [cell.isBlink(), 0, cell.isInverse(), cell.isInvisible(), cell.isStrikethrough()],
  ].flat();
  const attributes = bySGR.reduce((bits, on, code) => (on ? bits | (1 << code) : bits), underlineStyle << 10);
  const kind = underlineStyle && minor >= 3 ? (underlineColor >> 24) & 3 : 0;
  return [
    attributes | (withLinks && urlId ? LINKED : 0),
    colour(cell.isFgDefault(), cell.isFgRGB(), cell.getFgColor()),
    colour(cell.isBgDefault(), cell.isBgRGB(), cell.getBgColor()),
    colour(kind === 0, kind === 3, underlineColor),
  ];
}

function colour(isDefault: boolean, isRGB: boolean, value: number): number {
  if (isDefault) return 0;
  return isRGB ? DIRECT | (value & 0xffffff) : INDEXED | (value & 0xff);
}
