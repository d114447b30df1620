import { Terminal } from "@xterm/xterm";
import type { Size } from "../api/http";
import { settings } from "../state/settings";
import "./adopted-style";

/** Terminals draw with the DOM renderer, which has no GPU context for the browser to take away. */
export function createTerminal({ cols, rows }: Size, fontSize = settings.fontSize.peek()): Terminal {
  return new Terminal({
    cols,
    rows,
    fontSize,
    fontFamily: getComputedStyle(document.documentElement).getPropertyValue("--mono"),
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
