import type { Divider, Layout } from "../../api/frames";
import type { Tab } from "../../state/tab";
import type { Box } from "../../terminal/geometry";

/** Handles on the lines between panes. The keyboard has tmux's own keys, and the palette, for the same. */
export function Dividers({ tab, layout, cell }: { tab: Tab; layout: Layout; cell: Box }) {
  if (!tab.control.state.value || tab.onlyLooks.value) return null;
  return layout.dividers?.map((divider) => (
    <div
      key={`${divider.pane} ${divider.vertical} ${divider.sign}`}
      class={divider.vertical ? "divider vertical" : "divider"}
      style={{
        "--x": divider.x,
        "--y": divider.y,
        "--cols": divider.vertical ? 1 : divider.length,
        "--rows": divider.vertical ? divider.length : 1,
      }}
      onPointerDown={(event) => drag(tab, divider, cell, event)}
    />
  ));
}

/** Resizes as the pointer moves, one verb at a time, so that a slow link is never behind by more than that. */
function drag(tab: Tab, { pane, vertical, sign }: Divider, cell: Box, start: PointerEvent): void {
  const side = vertical ? "cols" : "rows";
  const before = tab.layout.value?.panes.find(({ id }) => id === pane)?.[side];
  if (before === undefined || start.button !== 0) return;
  start.preventDefault(); // the terminal keeps the focus
  const handle = start.currentTarget as HTMLElement;
  handle.setPointerCapture(start.pointerId);

  let [sent, wanted, waiting] = [before, before, false];
  const send = () => {
    waiting = wanted !== sent;
    if (!waiting) return;
    sent = wanted;
    tab.verb({ verb: "resize_pane", pane, [side]: wanted });
    tab.whenSettled(send);
  };
  handle.onpointermove = ({ clientX, clientY }) => {
    const moved = vertical ? (clientX - start.clientX) / cell.width : (clientY - start.clientY) / cell.height;
    wanted = Math.max(1, before + sign * Math.round(moved));
    if (!waiting) send();
  };
  handle.onlostpointercapture = () => {
    handle.onpointermove = null;
  };
}
