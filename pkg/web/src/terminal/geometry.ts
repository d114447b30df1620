// Converts between tmux's cells and the page's pixels.
import { computed, signal } from "@preact/signals";
import { MAX_CELLS, MIN_CELLS } from "../api/frames";
import type { Size } from "../api/http";
import { pixelRatio } from "../state/browser";
import { FONT_SIZES, settings } from "../state/settings";
import { clamp } from "./clamp";
import { createTerminal } from "./create";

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

/** Asks a throwaway terminal, so that our rounding cannot differ from xterm's. A large one averages it out. */
function measureCell(fontSize: number): Box {
  const size = { cols: 1000, rows: 100 };
  const host = document.body.appendChild(document.createElement("div"));
  host.hidden = true;
  const terminal = createTerminal(size, fontSize);
  terminal.open(host);
  const { width, height } = (host.querySelector(".xterm-screen") as HTMLElement).style;
  terminal.dispose();
  host.remove();
  return { width: Number.parseFloat(width) / size.cols, height: Number.parseFloat(height) / size.rows };
}
