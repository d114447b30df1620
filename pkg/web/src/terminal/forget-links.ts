// xterm.js keeps a marker for each OSC 8 link, and drops it only when its row scrolls away or the screen is erased.
import type { Terminal } from "@xterm/xterm";
import { coreOf } from "./internals";

const MAX_LINKS = 2_000;

/** A marker that outlived a full reset would hold on to its whole buffer, and every snapshot starts with one. */
export function forgetLinksOnReset(terminal: Terminal): void {
  terminal.parser.registerEscHandler({ final: "c" }, () => {
    const { normal, alt } = coreOf(terminal).buffers;
    normal.clearAllMarkers();
    alt.clearAllMarkers();
    return false;
  });
}

/** A status line that is redrawn in place would add links for ever. */
export function forgetOldestLinks(terminal: Terminal): void {
  terminal.onWriteParsed(() => {
    for (const marker of terminal.markers.slice(0, -MAX_LINKS)) marker.dispose();
  });
}
