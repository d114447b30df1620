// What the browser tells us about itself, as signals.
import { computed, type ReadonlySignal, signal } from "@preact/signals";
import { settings } from "./settings";

export const pageVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => {
  pageVisible.value = !document.hidden;
});

export function media(query: string): ReadonlySignal<boolean> {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => {
    matches.value = list.matches;
  });
  return matches;
}

const systemIsLight = media("(prefers-color-scheme: light)");
export const prefersLight = computed(() =>
  settings.theme.value === "system" ? systemIsLight.value : settings.theme.value === "light",
);
prefersLight.subscribe((light) => {
  document.documentElement.style.colorScheme = light ? "light" : "dark";
});

/** A small touch screen, held either way. */
export const isPhone = media("(pointer: coarse) and ((max-width: 600px) or (max-height: 500px))");

export const isApple = /Mac|iPhone|iPad/.test(navigator.platform);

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
