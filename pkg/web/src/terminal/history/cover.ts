// The history's terminal lies over the live one, which keeps the keyboard.
import type { Terminal } from "@xterm/xterm";

export function matchLive(terminal: Terminal, live: Terminal): void {
  const { theme: colours, fontSize, screenReaderMode, macOptionIsMeta } = live.options;
  // It seldom has the focus, and its selection is no less active for that.
  const theme = { ...colours, selectionInactiveBackground: colours?.selectionBackground };
  terminal.options = { theme, fontSize, screenReaderMode, macOptionIsMeta, scrollOnUserInput: false };
}

/** Both are open, in one element. */
export function cover({ element, textarea }: Terminal, live: Terminal): void {
  textarea?.setAttribute("inputmode", live.textarea?.inputMode ?? "");
  textarea?.setAttribute("tabindex", "-1");
  element?.classList.add("history");
  element?.parentElement?.prepend(element);
}

export function uncover(terminal: Terminal): void {
  terminal.element?.remove();
  // It may be in the middle of handling the key that led here.
  setTimeout(() => terminal.dispose());
}
