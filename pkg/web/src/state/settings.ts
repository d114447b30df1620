// What a user chose, kept in this browser. No key, name or terminal content goes here.
import { stored } from "./storage";

export const THEMES = ["system", "dark", "light"] as const;
type Theme = (typeof THEMES)[number];

export const ECHO_MODES = ["automatic", "off"] as const;

export const FONT_SIZES = { smallest: 8, usual: 14, largest: 32 };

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
