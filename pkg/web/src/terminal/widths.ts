import { Unicode11Addon } from "@xterm/addon-unicode11";
import type { IUnicodeVersionProvider, Terminal } from "@xterm/xterm";

// Starts past the regional indicators, which are one cell each.
const FIRST_PICTOGRAPH = 0x1f300;
const EMOJI = /\p{Emoji_Presentation}/u;

/**
 * Gives characters the widths that tmux gets from wcwidth: one code point at a time, with no grapheme clusters.
 * That is the Unicode 11 addon's rule, but its table lacks the emoji added since, so the browser is asked about those.
 */
export function matchTmuxWidths(terminal: Terminal): void {
  const register = (provider: IUnicodeVersionProvider) => {
    const tableWidth = provider.wcwidth.bind(provider);
    provider.wcwidth = (code) => (code >= FIRST_PICTOGRAPH && isEmoji(code) ? 2 : tableWidth(code));
    terminal.unicode.register(provider);
    terminal.unicode.activeVersion = provider.version;
  };
  // The addon does not export its provider; it only registers it.
  new Unicode11Addon().activate({ unicode: { register } } as Terminal);
}

function isEmoji(code: number): boolean {
  return code <= 0x10ffff && EMOJI.test(String.fromCodePoint(code));
}
