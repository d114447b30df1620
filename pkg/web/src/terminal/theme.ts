import { computed } from "@preact/signals";
import type { ITheme } from "@xterm/xterm";
import { prefersLight } from "../state/browser";

const dark = {
  background: "#111317",
  foreground: "#d9dce2",
  cursor: "#eeb453",
  cursorAccent: "#111317",
  selectionBackground: "#35435c",
  selectionInactiveBackground: "#2a3140",
  black: "#22262e",
  red: "#ee7b7b",
  green: "#8fcb86",
  yellow: "#e6bd6b",
  blue: "#6fa3ee",
  magenta: "#c897e6",
  cyan: "#66c5cc",
  white: "#c5c9d1",
  brightBlack: "#79818f",
  brightRed: "#ff9a96",
  brightGreen: "#abe3a0",
  brightYellow: "#f7d68f",
  brightBlue: "#98c0ff",
  brightMagenta: "#dfb5f7",
  brightCyan: "#8ee0e4",
  brightWhite: "#f6f7f9",
} satisfies ITheme;

const light: typeof dark = {
  background: "#fefdfb",
  foreground: "#24272d",
  cursor: "#a5620a",
  cursorAccent: "#fefdfb",
  selectionBackground: "#cfe0f8",
  selectionInactiveBackground: "#e3e6ec",
  black: "#24272d",
  red: "#c0302f",
  green: "#2b7d36",
  yellow: "#96680a",
  blue: "#2560c4",
  magenta: "#9040b5",
  cyan: "#107a86",
  white: "#9a9fa8",
  brightBlack: "#6b717c",
  brightRed: "#d8443e",
  brightGreen: "#338c3f",
  brightYellow: "#a8770f",
  brightBlue: "#3875dc",
  brightMagenta: "#a555cb",
  brightCyan: "#168a97",
  brightWhite: "#c4c7cd",
};

export const terminalTheme = computed(() => (prefersLight.value ? light : dark));
