// Converts between tmux's cells and the page's pixels.
import { computed, signal } from "@preact/signals";
import { MAX_CELLS, MIN_CELLS } from "../api/frames";
import type { Size } from "../api/http";
import { pixelRatio } from "../state/browser";
import { FONT_SIZES, settings } from "../state/settings";
import { clamp } from "./clamp";
import { createTerminal } from "./create";
import { deviceCellOf } from "./internals";

const SMALLEST_READABLE_FONT = 9;

export interface Box {
  width: number;
  height: number;
}

/** The room that a tab has for its window. */
export const viewportBox = signal<Box>({ width: 0, height: 0 });

export const viewportCells = computed(() => cellsInViewport(settings.fontSize.value));

/** The largest font at which the window fits the viewport, or else the smallest that is readable. */
export function fontSizeToFit(window: Size): number {
  for (let fontSize = settings.fontSize.value; fontSize > SMALLEST_READABLE_FONT; fontSize--) {
    const room = cellsInViewport(fontSize);
    if (window.cols <= room.cols && window.rows <= room.rows) return fontSize;
  }
  return Math.min(SMALLEST_READABLE_FONT, settings.fontSize.value);
}

/** The largest font, in quarter pixels, at which so many columns fit the viewport. */
export function fontSizeToFitWidth(cols: number): number {
  const widthPerPixel = cellBox(FONT_SIZES.usual).width / FONT_SIZES.usual;
  const fontSize = Math.max(Math.floor((4 * viewportBox.value.width) / (cols * widthPerPixel)) / 4, 1);
  // Where glyphs are hinted, their width is not in proportion.
  return [0, 0.25, 0.5].map((less) => fontSize - less).find((size) => cellsInViewport(size).cols >= cols) ?? fontSize;
}

function cellsInViewport(fontSize: number): Size {
  const cell = cellBox(fontSize);
  const { width, height } = viewportBox.value;
  return { cols: clampCells(width / cell.width), rows: clampCells(height / cell.height) };
}

export function clampCells(cells: number): number {
  return clamp(Math.floor(cells), MIN_CELLS, MAX_CELLS);
}

const measuredCells = new Map<string, Box>();

export function cellBox(fontSize: number): Box {
  const key = `${fontSize}@${pixelRatio.value}`;
  const cell = measuredCells.get(key) ?? measureCell(fontSize);
  measuredCells.set(key, cell);
  return cell;
}

/** The first terminal costs ten times what later ones do, in fonts, styles and compiling. No tab should wait for that. */
export function warmUp(): void {
  cellBox(settings.fontSize.peek());
}

/** Asks a throwaway terminal, so that our rounding cannot differ from xterm's. */
function measureCell(fontSize: number): Box {
  const host = document.body.appendChild(document.createElement("div"));
  Object.assign(host.style, { position: "fixed", visibility: "hidden" });
  const terminal = createTerminal({ cols: 2, rows: 1 }, fontSize);
  terminal.open(host);
  const { width, height } = deviceCellOf(terminal);
  terminal.dispose();
  host.remove();
  return { width: width / devicePixelRatio, height: height / devicePixelRatio };
}
