import { effect, untracked } from "@preact/signals";
import type { Point } from "../../terminal/touch-gestures";
import type { TouchKeys } from "./touch-keys";

/** Output sweeps the cursor along every line, so the view goes sideways only to where it rests, or for an echo. */
const CURSOR_REST_MS = 300;
const ECHO_MS = 1_000;

/** What pans and zooms under the fingers. */
export interface Surface {
  /** The box that the content is seen through. */
  readonly host: HTMLElement;
  /** Off from when the user looks elsewhere until they type. */
  readonly follows: { x: boolean; y: boolean };
  /** Moves the content, and returns what is left of the vertical distance. */
  pan(by: Point): number;
  pinch(scale: number, centre: Point): void;
  endPinch(): void;
  followRow(): void;
  followColumn?(): void;
}

/** Keeps the cursor in view, until the function that it returns is called. */
export function followCursor(view: Surface, keys: TouchKeys): () => void {
  let typedAt = 0;
  let restTimer: number | undefined;
  function follow() {
    view.followRow();
    clearTimeout(restTimer);
    if (performance.now() - typedAt < ECHO_MS) view.followColumn?.();
    else restTimer = setTimeout(() => view.followColumn?.(), CURSOR_REST_MS);
  }
  function resume() {
    view.follows.x = view.follows.y = true;
    follow();
  }

  const drawn = new MutationObserver(follow);
  drawn.observe(view.host, { childList: true, subtree: true });
  // The keyboard has come or gone, or the phone was turned.
  const resized = new ResizeObserver(resume);
  resized.observe(view.host);
  // A search moves its match as typing moves the cursor.
  const listening = new AbortController();
  const searched = ({ target }: Event) => (target as Element).closest(".history-bar") && resume();
  for (const type of ["input", "keydown", "click"]) {
    view.host.addEventListener(type, searched, { signal: listening.signal });
  }
  const stopHearingKeys = effect(() => {
    if (keys.strokes.value > 0) typedAt = performance.now();
    untracked(resume);
  });
  return () => {
    drawn.disconnect();
    resized.disconnect();
    listening.abort();
    stopHearingKeys();
    clearTimeout(restTimer);
  };
}
