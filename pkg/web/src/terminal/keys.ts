// The keys for which xterm.js does not send what tmux would.
import type { ModifiedKey } from "../api/frames";

const ESC = "\x1b";

/** A pane's TERM is tmux's, whose terminfo has these. */
const UNMODIFIED: Record<string, string> = { Home: "\x1b[1~", End: "\x1b[4~" };
const WITH_CTRL: Record<string, string> = { "/": "\x1f", "^": "\x1e", "2": "\0", "?": "\x7f" };
/** With Ctrl these have no control character. Browsers keep digits, + and - for themselves. */
const UNCONTROLLED = [",", ".", ";", "'", "`", "<", ">", ":", '"'];

export function translateKey(event: KeyboardEvent): string | ModifiedKey | undefined {
  const { key, shiftKey, altKey, ctrlKey } = event;
  if (event.metaKey || event.getModifierState("AltGraph")) return undefined;
  const modifiers = 1 + Number(shiftKey) + 2 * Number(altKey) + 4 * Number(ctrlKey);
  const modified = (code: number, plain: string) => ({ code, modifiers, plain: (altKey ? ESC : "") + plain });

  if (modifiers === 1) return UNMODIFIED[key];
  if (key === "Enter" && (shiftKey || ctrlKey)) return modified(13, "\r");
  if (key === "Backspace" && ctrlKey) return modified(127, "\b");
  if (key === "Tab" && ctrlKey) return modified(9, shiftKey ? "\x1b[Z" : "\t");
  if (key === "PageUp" || key === "PageDown") return `\x1b[${key === "PageUp" ? 5 : 6};${modifiers}~`;
  // Windows reports AltGr as Ctrl+Alt.
  if (!ctrlKey || altKey) return undefined;
  return UNCONTROLLED.includes(key) ? modified(key.charCodeAt(0), key) : WITH_CTRL[key];
}
