import { computed, type ReadonlySignal } from "@preact/signals";
import type { Size } from "../api/http";
import { viewportCells } from "../terminal/geometry";
import { windowSizeFor } from "../terminal/pane-size";
import { isPhone } from "./browser";
import type { Tab } from "./tab";

/** The size that a tab asks for as the writer: its viewport, or on a phone whatever makes the pane shown fill that. */
export function wantedSize(tab: Tab): ReadonlySignal<Size> {
  // No resize changes this. Working from each new layout could chase tmux's rounding for ever.
  const situation = computed(() => {
    const { panes, native_clients } = tab.layout.value ?? {};
    const arrangement = panes?.map(({ id, x, y }) => [id, x === 0, y === 0]);
    return JSON.stringify([tab.activePane.value?.id, arrangement, native_clients]);
  });
  return computed(() => {
    const onePane = isPhone.value && situation.value;
    const [layout, shown] = [tab.layout.peek(), tab.activePane.peek()];
    return onePane && layout && shown ? windowSizeFor(layout, shown, viewportCells.value) : viewportCells.value;
  });
}
