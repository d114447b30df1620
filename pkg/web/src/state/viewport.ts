// The room that the page has, with and without an on-screen keyboard.
import { batch, computed, signal } from "@preact/signals";

// Less than this is a browser's toolbar, or the suggestions of a hardware keyboard.
const SMALLEST_KEYBOARD_PX = 120;
const KEYBOARD_CLOSES_MS = 1_000;

export const pageWidth = signal(innerWidth);
/** The page's height with the keyboard away, so that what depends on it holds still while the keyboard comes and goes. */
export const fullHeight = signal(innerHeight);
const visibleHeight = signal(innerHeight);

export const keyboardUp = computed(() => fullHeight.value - visibleHeight.value >= SMALLEST_KEYBOARD_PX);

/** By width, for a phone that is turned while its keyboard is up. */
const fullHeights = new Map<number, number>();

function asksForKeyboard(): boolean {
  return document.activeElement?.matches("input, textarea:not([inputmode=none])") ?? false;
}

// Android's keyboard shrinks the page. That of iOS covers it, and Safari may then slide the page under it.
function measure(): void {
  const { clientWidth: width, clientHeight: height } = document.documentElement;
  const visible = visualViewport?.scale === 1 ? visualViewport : { height, offsetTop: 0 };
  const mayBeKeyboard = asksForKeyboard() && matchMedia("(pointer: coarse)").matches;
  const before = fullHeights.get(width) ?? 0;
  const full = mayBeKeyboard && before - height >= SMALLEST_KEYBOARD_PX ? before : height;
  fullHeights.set(width, full);
  const { style } = document.documentElement;
  style.setProperty("--full-height", `${full}px`);
  style.setProperty("--visible-height", `${visible.height}px`);
  style.setProperty("--visible-top", `${visible.offsetTop}px`);
  batch(() => {
    pageWidth.value = width;
    fullHeight.value = full;
    visibleHeight.value = visible.height;
  });
}

measure();
addEventListener("resize", measure);
visualViewport?.addEventListener("resize", measure);
visualViewport?.addEventListener("scroll", measure);
// What shrank the page may have been a split screen, which stays.
addEventListener("focusout", () => setTimeout(measure, KEYBOARD_CLOSES_MS));
