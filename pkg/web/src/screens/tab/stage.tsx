import { useLayoutEffect, useRef } from "preact/hooks";
import type { Layout, PaneInfo } from "../../api/frames";
import { modal } from "../../state/modal";
import { settings } from "../../state/settings";
import type { Tab } from "../../state/tab";
import { cellBox, fontSizeToFit } from "../../terminal/geometry";
import type { Pane } from "../../terminal/pane";
import { terminalTheme } from "../../terminal/theme";
import { useReveal } from "../../ui/use-reveal";
import { Dividers } from "./dividers";

/** The window's panes, placed by cell. A window too large for the viewport gets a smaller font, and then scrolls. */
export function Stage({ tab, layout }: { tab: Tab; layout: Layout }) {
  // A window that follows our viewport is too large only for a moment, and shrinking the font would flicker.
  const followsViewport = tab.isWriter.value && layout.native_clients === 0;
  const fontSize = followsViewport ? settings.fontSize.value : fontSizeToFit(layout);
  const cell = cellBox(fontSize);
  const style = {
    "--cell-width": `${cell.width}px`,
    "--cell-height": `${cell.height}px`,
    "--cols": layout.cols,
    "--rows": layout.rows,
  };
  return (
    <div class="stage">
      <div class={layout.panes.length > 1 ? "window split" : "window"} style={style}>
        {layout.panes.map((info) => {
          const pane = tab.panes.get(info.id);
          return pane && <PaneSlot key={info.id} tab={tab} pane={pane} info={info} fontSize={fontSize} />;
        })}
        <Dividers tab={tab} layout={layout} cell={cell} />
      </div>
    </div>
  );
}

function PaneSlot({ tab, pane, info, fontSize }: { tab: Tab; pane: Pane; info: PaneInfo; fontSize: number }) {
  const active = tab.activePane.value?.id === info.id;
  const covered = modal.value !== undefined;
  const slot = useReveal<HTMLDivElement>(active);
  const host = useRef<HTMLDivElement>(null);
  const theme = terminalTheme.value;
  const writer = tab.isWriter.value;

  useLayoutEffect(() => {
    if (host.current) pane.show(host.current, theme, fontSize);
  }, [pane, theme, fontSize]);
  useLayoutEffect(() => {
    pane.setTabStop(active);
    return () => pane.setTabStop(true);
  }, [pane, active]);
  // The focus follows the active pane, which a dialog only delays. An observer's is not taken from a control.
  const placed = useRef<Pane | undefined>(undefined);
  useLayoutEffect(() => {
    const onControl = !document.activeElement?.matches("body, [data-pane] *");
    if (active && !covered && (writer || !onControl || placed.current !== pane)) pane.focus();
    placed.current = covered ? undefined : pane;
  }, [pane, active, writer, covered]);

  function select() {
    // Without the focus it may be active only in a layout that our last click has already outdated.
    if (!active || !pane.hasFocus()) tab.selectPane(info.id);
  }

  return (
    <div
      ref={slot}
      class={active ? "pane active" : "pane"}
      style={{ "--x": info.x, "--y": info.y, "--cols": info.cols, "--rows": info.rows }}
      onPointerDown={select}
    >
      <div ref={host} class="pane-host" />
      {info.dead && <span class="badge">exited</span>}
    </div>
  );
}
