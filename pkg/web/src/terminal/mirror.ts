import type { Terminal } from "@xterm/xterm";
import { digest } from "./check";
import { coreOf } from "./internals";
import type { Widths } from "./widths";

/** The server's own sequences. It passes no program's OSC but links. */
const PRIVATE_OSC = 7770;

/** Keeps a pane's live terminal equal to tmux's, and calls `stale` when only a snapshot can. */
export function mirrorTmux(terminal: Terminal, widths: Widths, stale: () => void): void {
  // Widths come before a snapshot's text, but after the text that a check is about.
  let misplaced = false;
  terminal.parser.registerOscHandler(PRIVATE_OSC, (data) => {
    const [kind, first, second = "", third = ""] = data.split(";");
    if (kind === "widths") {
      widths.minor = Number(first);
      widths.selectorWidens = second === "1";
      misplaced = widths.learn(third);
    } else if (kind === "cursor") {
      Object.assign(coreOf(terminal).buffer, { x: Number(first), y: Number(second) });
    } else if (kind === "check") {
      if (misplaced || digest(terminal, second, widths.minor, third === "screen") !== Number(first)) stale();
    }
    return true;
  });

  // xterm.js throws, and then parses no more, on erasing up to the last cell of a screen without scrollback.
  terminal.parser.registerCsiHandler({ final: "J" }, ([part]) => {
    const { cursorX, cursorY } = terminal.buffer.active;
    if (part !== 1 || cursorX < terminal.cols - 1 || cursorY < terminal.rows - 1) return false;
    coreOf(terminal)._inputHandler.eraseInDisplay({ params: [2] });
    return true;
  });
}
