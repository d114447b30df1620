import { FONT_SIZES, settings } from "../../state/settings";
import { clamp } from "../../terminal/clamp";
import type { Point } from "../../terminal/touch-gestures";
import type { Surface } from "./surface";

/** A tablet shows the whole window, which scrolls when it is too large. A pinch sets the font size. */
export class WindowView implements Surface {
  readonly follows = { x: true, y: true };
  private fontBeforePinch?: number;

  constructor(readonly host: HTMLElement) {}

  pan({ x, y }: Point): number {
    const { scrollTop, clientHeight, scrollHeight } = this.host;
    const panned = clamp(y, scrollTop + clientHeight - scrollHeight, scrollTop);
    this.host.scrollBy(-x, -panned);
    if (panned) this.follows.y = false;
    return y - panned;
  }

  pinch(scale: number): void {
    this.fontBeforePinch ??= settings.fontSize.value;
    settings.fontSize.value = clamp(Math.round(this.fontBeforePinch * scale), FONT_SIZES.smallest, FONT_SIZES.largest);
  }

  endPinch(): void {
    this.fontBeforePinch = undefined;
  }

  followRow(): void {
    if (this.follows.y) this.host.querySelector(".xterm.focus .xterm-cursor")?.scrollIntoView({ block: "nearest" });
  }
}

const views = new WeakMap<HTMLElement, WindowView>();

export function windowView(within: HTMLElement | null): WindowView | undefined {
  const stage = within?.querySelector<HTMLElement>(".stage");
  if (stage && !views.has(stage)) views.set(stage, new WindowView(stage));
  return stage ? views.get(stage) : undefined;
}
