// What xterm.js has no public word for. The differential test fails if an upgrade moves any of it.
import type { IBufferCell, Terminal } from "@xterm/xterm";

interface Core {
  buffer: { x: number; y: number; scrollTop: number; scrollBottom: number };
  coreService: { isCursorHidden: boolean };
  coreMouseService: { activeEncoding: string };
  _inputHandler: { eraseInDisplay(sequence: { params: number[] }): void };
}

export interface Extended {
  urlId: number;
  underlineStyle: number;
  /** Its kind is in bits 24 and 25: 1 and 2 for the palette, 3 for RGB. */
  underlineColor: number;
}

interface Cell {
  hasExtendedAttrs(): number;
  extended: Extended & { clone(): Extended };
  getUnderlineStyle(): number;
}

export function coreOf(terminal: Terminal): Core {
  return (terminal as unknown as { _core: Core })._core;
}

/** A cell's link, and the underline that the program gave it, which a link hides. */
export function extendedOf(cell: IBufferCell): Extended {
  const inner = cell as unknown as Cell;
  const shown = inner.getUnderlineStyle();
  if (!inner.hasExtendedAttrs()) return { urlId: 0, underlineStyle: shown, underlineColor: 0 };
  const { underlineStyle, underlineColor } = Object.assign(inner.extended.clone(), { urlId: 0 });
  return { urlId: inner.extended.urlId, underlineStyle: shown && (underlineStyle || 1), underlineColor };
}
