// What a user chose, kept in this browser. No key, name or terminal content goes here.
import { type Signal, signal } from "@preact/signals";

export const THEMES = ["system", "dark", "light"] as const;
export type Theme = (typeof THEMES)[number];

export const ECHO_MODES = ["automatic", "off"] as const;

export const FONT_SIZES = { smallest: 8, usual: 14, largest: 32 };

/** A signal that outlasts the page, and follows other pages. A stored value that is not valid counts as none. */
export function stored<T>(name: string, usual: T, isValid = (value: T) => typeof value === typeof usual): Signal<T> {
  const key = `owlmux.${name}`;
  const read = () =>
    unlessBlocked(() => {
      const value = JSON.parse(localStorage.getItem(key) ?? "null");
      return isValid(value) ? (value as T) : undefined;
    }) ?? usual;
  const setting = signal(read());
  setting.subscribe((value) => {
    if (value !== read()) unlessBlocked(() => localStorage.setItem(key, JSON.stringify(value)));
  });
  addEventListener("storage", (event) => {
    if (event.key === key) setting.value = read();
  });
  return setting;
}

/** A browser that blocks storage throws, and then a choice lasts as long as the page. */
export function unlessBlocked<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

const isFontSize = (size: number) =>
  Number.isInteger(size) && size >= FONT_SIZES.smallest && size <= FONT_SIZES.largest;

export const settings = {
  fontSize: stored("fontSize", FONT_SIZES.usual, isFontSize),
  theme: stored<Theme>("theme", "system", (theme) => THEMES.includes(theme)),
  predictiveEcho: stored<(typeof ECHO_MODES)[number]>("predictiveEcho", "automatic", (mode) =>
    ECHO_MODES.includes(mode),
  ),
  screenReader: stored("screenReader", false),
  optionIsMeta: stored("optionIsMeta", false),
  reattach: stored("reattach", false),
  notifications: stored("notifications", false),
};

export function changeFontSize(by: number): void {
  if (isFontSize(settings.fontSize.value + by)) settings.fontSize.value += by;
}
