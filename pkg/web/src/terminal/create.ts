import { Terminal } from "@xterm/xterm";
import type { Size } from "../api/http";
import { settings } from "../state/settings";
import { terminalTheme } from "./theme";
import "./adopted-style";

// Asking restyles the page, so it is done once.
let fontFamily = "";

/** Terminals draw with the DOM renderer, which has no GPU context for the browser to take away. */
export function createTerminal({ cols, rows }: Size, fontSize = settings.fontSize.peek()): Terminal {
  fontFamily ||= getComputedStyle(document.documentElement).getPropertyValue("--mono");
  return new Terminal({
    cols,
    rows,
    fontSize,
    theme: terminalTheme.peek(),
    fontFamily,
    lineHeight: 1.1, // a row clips its glyphs, and DejaVu's underscore lies just below its own line
    minimumContrastRatio: 3, // programs cannot know our palette, and pair colours that it makes unreadable
    scrollback: 2000,
    allowProposedApi: true, // for character widths
    altClickMovesCursor: false,
    drawBoldTextInBrightColors: false,
    macOptionClickForcesSelection: true,
    logLevel: "off", // binary output in a pane is no error of ours
  });
}
