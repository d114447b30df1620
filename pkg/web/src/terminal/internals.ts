// What xterm.js has no public word for. The differential test fails if an upgrade moves any of it.
import type { IBufferCell, Terminal } from "@xterm/xterm";

const FEW_LINES_BYTES = 256;

interface Core {
  buffer: { x: number; y: number; scrollTop: number; scrollBottom: number };
  buffers: Record<"normal" | "alt", { clearAllMarkers(): void }>;
  coreService: { isCursorHidden: boolean; decPrivateModes: { cursorStyle?: "block" | "underline" | "bar" } };
  coreMouseService: { activeEncoding: string };
  _writeBuffer: { handleUserInput(): void };
  /** From xterm-patches.mjs: the text field follows the cursor at the next drawing. */
  _cursorMoved?: boolean;
  /** These two are set once the terminal is open. */
  _viewport?: { _isSyncing: boolean; _sync(): void };
  _renderService?: {
    dimensions: { device: { cell: { width: number; height: number } } };
    _handleIntersectionChange(entry: { isIntersecting: boolean }): void;
  };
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

/** Parses at once unless something is queued. xterm.js would wait for a timer, but for the first write after a key. */
export function writeNow(terminal: Terminal, data: string | Uint8Array, done?: () => void): void {
  const core = coreOf(terminal);
  // It would also move its scrollbar for each line, which costs twice as much as the parsing.
  const viewport = data.length > FEW_LINES_BYTES ? core._viewport : undefined;
  if (viewport) viewport._isSyncing = true;
  core._writeBuffer.handleUserInput();
  terminal.write(data, done);
  if (viewport) viewport._isSyncing = false;
  viewport?._sync();
}

/** xterm.js fits its scrollbar and its text field only to what is written after it has opened. */
export function openWritten(terminal: Terminal, parent: HTMLElement): void {
  terminal.open(parent);
  const core = coreOf(terminal);
  core._cursorMoved = true;
  core._viewport?._sync();
}

/** For a terminal that has returned to the document. xterm.js would hear of it only after a frame of its old picture. */
export function resumeDrawing(terminal: Terminal): void {
  coreOf(terminal)._renderService?._handleIntersectionChange({ isIntersecting: true });
}

/** In the screen's own pixels. */
export function deviceCellOf(terminal: Terminal) {
  return coreOf(terminal)._renderService?.dimensions.device.cell ?? { width: 0, height: 0 };
}

/** A cell's link, and the underline that the program gave it, which a link hides. */
export function extendedOf(cell: IBufferCell): Extended {
  const inner = cell as unknown as Cell;
  const shown = inner.getUnderlineStyle();
  if (!inner.hasExtendedAttrs()) return { urlId: 0, underlineStyle: shown, underlineColor: 0 };
  const { underlineStyle, underlineColor } = Object.assign(inner.extended.clone(), { urlId: 0 });
  return { urlId: inner.extended.urlId, underlineStyle: shown && (underlineStyle || 1), underlineColor };
}
