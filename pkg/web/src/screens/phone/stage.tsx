import { useLayoutEffect, useRef } from "preact/hooks";
import type { PaneInfo } from "../../api/frames";
import { modal } from "../../state/modal";
import { cellBox } from "../../terminal/geometry";
import type { Pane } from "../../terminal/pane";
import { terminalTheme } from "../../terminal/theme";
import type { PaneView } from "./pane-view";
import { followCursor } from "./surface";
import type { TouchKeys } from "./touch-keys";

interface Props {
  info: PaneInfo;
  pane: Pane;
  view: PaneView;
  keys: TouchKeys;
}

/** One pane, with all the room. */
export function PhoneStage({ info, pane, view, keys }: Props) {
  const slot = useRef<HTMLDivElement>(null);
  const theme = terminalTheme.value;
  const fontSize = view.fontSize.value;
  const covered = modal.value !== undefined;

  useLayoutEffect(() => {
    const others = [...(slot.current?.children ?? [])];
    // Moving an element takes the focus from it.
    if (!others.includes(view.host)) slot.current?.append(view.host);
    pane.show(view.host, theme, fontSize);
    // The focus moves before the last pane leaves, or the keyboard would close.
    if (!document.activeElement?.closest(".compose, dialog[open]") && !others.includes(view.host)) pane.focus();
    for (const other of others) if (other !== view.host) other.remove();
  }, [pane, view, theme, fontSize]);
  // A dialog cannot return the focus to a pane that left meanwhile.
  useLayoutEffect(() => {
    if (!covered && document.activeElement === document.body) pane.focus();
  }, [pane, covered]);
  useLayoutEffect(() => followCursor(view, keys), [view, keys]);

  const cell = cellBox(fontSize);
  const style = {
    "--content-width": `${info.cols * cell.width}px`,
    "--cell-height": `${cell.height}px`,
  };
  return (
    <div class="stage one-pane">
      <div ref={slot} class="pane active" style={style} />
      {info.dead && <span class="badge">exited</span>}
    </div>
  );
}
