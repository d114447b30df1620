// Ctrl+W deletes a word in a shell, and closes a browser's tab. A page gets it only as an installed app or in full screen.

import { signal } from "@preact/signals";
import { isInPane } from "../terminal/input";
import { showToast } from "./toast";

interface KeyboardLock {
  keyboard?: { lock(): Promise<void> };
}

export const fullScreen = signal(false);
document.addEventListener("fullscreenchange", () => {
  fullScreen.value = document.fullscreenElement !== null;
});

export async function toggleFullScreen(): Promise<void> {
  try {
    if (fullScreen.value) return await document.exitFullscreen();
    // The lock waits for full screen, and also gives Escape to the program.
    await Promise.all([(navigator as KeyboardLock).keyboard?.lock(), document.documentElement.requestFullscreen()]);
  } catch (error) {
    showToast(`The browser refused: ${error instanceof Error ? error.message : error}`);
  }
}

/** Elsewhere the browser is made to ask first, but only while Ctrl is down in a terminal. */
export function guardAgainstCtrlW(until: AbortSignal): void {
  let ctrlIsDown = false;
  const follow = (event: Event) => {
    ctrlIsDown = event instanceof KeyboardEvent && event.ctrlKey && isInPane(event);
  };
  for (const type of ["keydown", "keyup", "blur"]) addEventListener(type, follow, { capture: true, signal: until });
  addEventListener("beforeunload", (event) => ctrlIsDown && event.preventDefault(), { signal: until });
}
