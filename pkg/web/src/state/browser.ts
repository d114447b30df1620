// What the browser tells us about itself, as signals.
import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import { settings } from "./settings";
import { fullHeight, keyboardUp, pageWidth } from "./viewport";

export const pageVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => {
  pageVisible.value = !document.hidden;
});

function media(query: string): ReadonlySignal<boolean> {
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
  // An installed app's title bar continues the top bar.
  document.querySelector("meta[name=theme-color]")?.setAttribute("content", light ? "#f0eee9" : "#0c0d10");
});

export const isTouch = media("(pointer: coarse)");
const isLow = computed(() => fullHeight.value <= 500);
/** A small touch screen, held either way. A media query would take a tablet with its keyboard up for one. */
export const isPhone = computed(() => isTouch.value && (pageWidth.value <= 600 || isLow.value));
effect(() => {
  const { classList } = document.documentElement;
  classList.toggle("phone", isPhone.value);
  classList.toggle("sideways", isPhone.value && isLow.value && pageWidth.value > fullHeight.value);
  classList.toggle("keyboard-up", keyboardUp.value);
});

export const isApple = /Mac|iPhone|iPad/.test(navigator.platform);

/** Changes with zoom, and when the window moves to another screen. */
export const pixelRatio = signal(devicePixelRatio);
(function followPixelRatio() {
  pixelRatio.value = devicePixelRatio;
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", followPixelRatio, { once: true });
})();

const DRAWING_MS = 80;

/** For a new title or history entry. Those cost the browser as much as a tab's first screen, which goes first. */
export function afterDrawing(tell: () => void): void {
  setTimeout(tell, DRAWING_MS);
}

/** Calls back whenever a connection may have died unnoticed: after sleep, in the background, or with the network. */
export function onWake(listener: () => void, until: AbortSignal): void {
  // The window hears the document's events too, since it captures them.
  for (const event of ["visibilitychange", "resume", "pageshow", "online", "offline"]) {
    addEventListener(event, listener, { capture: true, signal: until });
  }
  addEventListener("focus", listener, { signal: until });
}
