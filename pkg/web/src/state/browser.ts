// What the browser tells us about itself, as signals.
import { signal } from "@preact/signals";

export const pageVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => {
  pageVisible.value = !document.hidden;
});

const lightScheme = matchMedia("(prefers-color-scheme: light)");
export const prefersLight = signal(lightScheme.matches);
lightScheme.addEventListener("change", () => {
  prefersLight.value = lightScheme.matches;
});

/** Changes with zoom, and when the window moves to another screen. */
export const pixelRatio = signal(devicePixelRatio);
(function followPixelRatio() {
  pixelRatio.value = devicePixelRatio;
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", followPixelRatio, { once: true });
})();

/** Calls back whenever a connection may have died unnoticed: after sleep, in the background, or with the network. */
export function onWake(listener: () => void, until: AbortSignal): void {
  // The window hears the document's events too, since it captures them.
  for (const event of ["visibilitychange", "resume", "pageshow", "online", "offline"]) {
    addEventListener(event, listener, { capture: true, signal: until });
  }
  addEventListener("focus", listener, { signal: until });
}
