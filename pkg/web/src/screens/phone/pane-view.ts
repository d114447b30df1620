import { computed, signal } from "@preact/signals";
import type { PaneInfo } from "../../api/frames";
import { FONT_SIZES, settings } from "../../state/settings";
import type { Tab } from "../../state/tab";
import { clamp } from "../../terminal/clamp";
import { type Box, cellBox, fontSizeToFitWidth } from "../../terminal/geometry";
import { lastLine } from "../../terminal/last-line";
import type { Pane } from "../../terminal/pane";
import type { Point } from "../../terminal/touch-gestures";
import type { Surface } from "./surface";

/** 80 columns on a phone that is 360 pixels wide. */
const SMALLEST_READABLE_FONT = 7;
const PANNED_FONT = 11;
const SMALLEST_FONT = 3;
/** Programs put their choices and hints below the cursor. */
const ROWS_AFTER_CURSOR = 6;
const COLS_AROUND_CURSOR = 4;

/** The part of a pane that a phone shows, and how large. */
export class PaneView implements Surface {
  readonly host = Object.assign(document.createElement("div"), { className: "pane-host" });
  /** The content's point that is at the host's corner. */
  private offset: Point = { x: 0, y: 0 };
  readonly follows = { x: true, y: true };
  private readonly pinched = signal<{ fontSize: number; cols: number } | undefined>(undefined);
  /** Until the fingers lift the pane is only stretched, which is smooth. `cell` is the one between them. */
  private pinching?: { cell: Point; centre: Point; scale: number };

  readonly fontSize = computed(() => {
    const { cols } = this.size();
    if (this.fillsScreen()) return settings.fontSize.value;
    if (this.pinched.value?.cols === cols) return this.pinched.value.fontSize;
    const fitted = fontSizeToFitWidth(cols);
    return Math.min(fitted >= SMALLEST_READABLE_FONT ? fitted : PANNED_FONT, settings.fontSize.value);
  });

  constructor(
    private readonly tab: Tab,
    private readonly id: string,
    private readonly pane: Pane,
  ) {}

  pan(by: Point): number {
    const from = this.offset;
    const to = this.moveTo(from.x - by.x, from.y - by.y);
    if (to.x !== from.x || !this.pane.isLive()) this.follows.x = false;
    if (to.y !== from.y) this.follows.y = to.y >= this.overflow().height;
    return by.y + to.y - from.y;
  }

  pinch(scale: number, { x, y }: Point): void {
    const corner = this.host.getBoundingClientRect();
    const centre = { x: x - corner.x, y: y - corner.y };
    const fontSize = this.fontSize.value;
    const { width, height } = cellBox(fontSize);
    const offset = this.offset;
    const cell = this.pinching?.cell ?? { x: (offset.x + centre.x) / width, y: (offset.y + centre.y) / height };
    const whole = this.fillsScreen() ? Infinity : Math.max(fontSizeToFitWidth(this.size().cols), SMALLEST_FONT);
    const wanted = clamp(fontSize * scale, Math.min(whole, FONT_SIZES.smallest), FONT_SIZES.largest);
    this.pinching = { cell, centre, scale: wanted / fontSize };
    this.follows.x = this.follows.y = false;
    this.holdAt(cell, centre);
  }

  endPinch(): void {
    if (!this.pinching) return;
    const { cell, centre, scale } = this.pinching;
    const fontSize = this.fontSize.value * scale;
    this.pinching = undefined;
    if (this.fillsScreen()) {
      settings.fontSize.value = Math.round(fontSize);
      this.follows.x = this.follows.y = true;
    } else this.pinched.value = { fontSize: Math.round(fontSize * 4) / 4, cols: this.size().cols };
    this.holdAt(cell, centre);
  }

  followRow(): void {
    if (this.follows.x && !this.pane.isLive()) this.centreMark();
    const { x, y } = this.offset;
    const { cursorY } = this.pane.terminal.buffer.active;
    if (!this.follows.y || !this.pane.isLive()) return void this.moveTo(x, y);
    const last = lastLine(this.pane.terminal).row;
    // A hidden cursor is wherever the program drew last.
    const row = this.showsCursor() ? cursorY : last;
    const { height } = this.cell();
    const bottom = (clamp(last, row, row + ROWS_AFTER_CURSOR) + 1) * height;
    const end = (Math.max(last, row) + 1) * height;
    const room = this.host.clientHeight;
    this.moveTo(x, Math.min(clamp(y, bottom - room, end - room), row * height));
  }

  followColumn(): void {
    if (!this.follows.x || !this.showsCursor()) return;
    const { x, y } = this.offset;
    const { width } = this.cell();
    const cursor = this.pane.terminal.buffer.active.cursorX * width;
    const margin = COLS_AROUND_CURSOR * width;
    const least = cursor + margin - this.host.clientWidth;
    // Lines are read from their start, so that is preferred whenever the cursor is near enough.
    this.moveTo(least <= 0 ? 0 : clamp(x, least, cursor - margin), y);
  }

  /** In the history, the place to see is the match that was found, or copy mode's cursor. */
  private centreMark(): void {
    const mark = this.host.querySelector(".marks :is(.current, .cursor)")?.getBoundingClientRect();
    if (!mark) return;
    const room = this.host.getBoundingClientRect();
    const across = mark.left < room.left || mark.right > room.right ? mark.left - room.left - room.width / 3 : 0;
    this.moveTo(this.offset.x + across, this.offset.y + mark.top - room.top - room.height / 2);
  }

  /** The pane takes its size from this screen, so a pinch changes how much fits on it. */
  private fillsScreen(): boolean {
    return this.tab.isWriter.value && this.tab.layout.value?.native_clients === 0;
  }

  private showsCursor(): boolean {
    return !!this.pane.terminal.element?.querySelector(".xterm-cursor");
  }

  private size(): Pick<PaneInfo, "cols" | "rows"> {
    return this.tab.layout.value?.panes.find(({ id }) => id === this.id) ?? this.pane.terminal;
  }

  private cell(): Box {
    const { width, height } = cellBox(this.fontSize.value);
    const scale = this.pinching?.scale ?? 1;
    return { width: width * scale, height: height * scale };
  }

  private overflow(): Box {
    const { cols, rows } = this.size();
    const { width, height } = this.cell();
    return { width: cols * width - this.host.clientWidth, height: rows * height - this.host.clientHeight };
  }

  private holdAt(cell: Point, at: Point): void {
    const { width, height } = this.cell();
    this.host.style.setProperty("--pinch", `${this.pinching?.scale ?? 1}`);
    this.moveTo(cell.x * width - at.x, cell.y * height - at.y);
  }

  private moveTo(x: number, y: number): Point {
    const { width, height } = this.overflow();
    const to = { x: clamp(x, 0, width), y: clamp(y, 0, height) };
    this.host.style.setProperty("--pan", `${-Math.round(to.x)}px ${-Math.round(to.y)}px`);
    this.offset = to;
    return to;
  }
}

const views = new WeakMap<Pane, PaneView>();

/** The view of a tab's active pane. It keeps its zoom and place for as long as the pane is in the layout. */
export function activeView(tab: Tab): PaneView | undefined {
  const id = tab.activePane.value?.id ?? "";
  const pane = tab.panes.get(id);
  if (pane && !views.has(pane)) views.set(pane, new PaneView(tab, id, pane));
  return pane && views.get(pane);
}
