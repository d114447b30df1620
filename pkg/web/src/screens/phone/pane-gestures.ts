import type { Pane } from "../../terminal/pane";
import type { Gestures } from "../../terminal/touch-gestures";
import { firstCell, placeAt, type Span, select, wordAt } from "../../terminal/touch-selection";
import type { Surface } from "./surface";
import type { TouchKeys } from "./touch-keys";

/** What one touch on a pane does. */
export function paneGestures(pane: Pane, target: Element, surface: Surface, keys: TouchKeys): Gestures {
  let word: Span | undefined;
  let unscrolled = 0;
  return {
    tap() {
      const selected = pane.terminal.hasSelection();
      if (selected) pane.terminal.clearSelection();
      else keys.raiseKeyboard(pane);
      // Beside the terminal, a click would take the focus away again.
      return !selected && !!target.closest(".xterm");
    },
    longPress(at) {
      word = wordAt(pane.terminal, placeAt(pane.terminal, at));
      select(pane.terminal, word);
    },
    undoLongPress: () => pane.terminal.clearSelection(),
    extend(to) {
      if (!word) return;
      const other = wordAt(pane.terminal, placeAt(pane.terminal, to));
      select(pane.terminal, { start: Math.min(word.start, other.start), end: Math.max(word.end, other.end) });
    },
    drag(by, at) {
      unscrolled -= surface.pan(by) / firstCell(pane.terminal).height;
      const lines = Math.trunc(unscrolled);
      unscrolled -= lines;
      if (lines) pane.scrollBy(lines, { clientX: at.x, clientY: at.y });
    },
    pinch: (scale, centre) => surface.pinch(scale, centre),
    endPinch: () => surface.endPinch(),
  };
}
