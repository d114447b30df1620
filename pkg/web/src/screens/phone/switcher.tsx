import { useState } from "preact/hooks";
import type { Layout, PaneInfo, WindowInfo } from "../../api/frames";
import { newWindow } from "../../state/commands";
import type { Tab } from "../../state/tab";
import { lastLine } from "../../terminal/last-line";
import { CloseRow, Dialog } from "../../ui/dialog";
import { Icon } from "../../ui/icons";
import { SmallMark } from "../overview/mark";

/** Takes the window bar's place on a phone: it names the window and pane shown, and opens a list of the others. */
export function Switcher({ tab }: { tab: Tab }) {
  const [open, setOpen] = useState(false);
  const layout = tab.layout.value;
  const window = tab.shownWindow.value;
  const pane = tab.activePane.value;
  if (!layout || !window || !pane) return null;
  const marks = tab.marks.byWindow.value;
  const close = () => setOpen(false);
  const choose = (act: () => void) => () => {
    close();
    act();
  };

  return (
    <>
      <button type="button" class="switcher" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        <span class="visually-hidden">Windows and panes:</span>
        {layout.panes.length > 1 && <LayoutMap layout={layout} marked={pane} />}
        <WindowName info={window} />
        <SmallMark mark={layout.windows.map(({ id }) => marks.get(id)).find(Boolean)} />
        <Icon name="chevron" />
      </button>
      {open && (
        <Dialog title="Windows and panes" dismissible onClose={close}>
          <div class="switcher-sheet">
            <ul class="switcher-list">
              {layout.windows.map((info) => (
                <li key={info.id}>
                  <button
                    type="button"
                    data-window={info.id}
                    aria-current={info === window || undefined}
                    onClick={choose(() => info === window || tab.selectWindow(info.id))}
                  >
                    <WindowName info={info} />
                    <SmallMark mark={marks.get(info.id)} />
                    {info.active && info !== window && <span class="badge">active</span>}
                    {info.zoomed && <span class="badge">zoomed</span>}
                  </button>
                  {info === window && <Panes tab={tab} layout={layout} choose={choose} />}
                </li>
              ))}
            </ul>
            <CloseRow label="Close" onClose={close}>
              {tab.mayWrite.value && (
                <button type="button" class="button" onClick={choose(newWindow(tab).run)}>
                  New window
                </button>
              )}
            </CloseRow>
          </div>
        </Dialog>
      )}
    </>
  );
}

function WindowName({ info }: { info: WindowInfo }) {
  return (
    <>
      <span class="index">{info.index}</span> <span class="name">{info.name}</span>{" "}
    </>
  );
}

function Panes({ tab, layout, choose }: { tab: Tab; layout: Layout; choose(act: () => void): () => void }) {
  if (tab.shownWindow.value?.zoomed && tab.mayWrite.value) {
    return (
      <button type="button" class="switcher-pane" onClick={() => tab.verb({ verb: "zoom" })}>
        Unzoom to list its other panes
      </button>
    );
  }
  if (layout.panes.length === 1) return null;
  return layout.panes.map((info) => (
    <button
      key={info.id}
      type="button"
      class="switcher-pane"
      aria-label={`Pane ${info.id} ${info.command}`}
      aria-current={info === tab.activePane.value || undefined}
      onClick={choose(() => tab.selectPane(info.id))}
    >
      <LayoutMap layout={layout} marked={info} />
      <span class="name">{info.command}</span>
      <span class="name last-line">{info.dead ? "exited" : lastLine(tab.panes.get(info.id)?.live).text}</span>
    </button>
  ));
}

function LayoutMap({ layout, marked }: { layout: Layout; marked: PaneInfo }) {
  return (
    <svg
      class="layout-map"
      viewBox={`0 0 ${layout.cols + 1} ${layout.rows + 1}`}
      preserveAspectRatio="none"
      aria-hidden="true"
    >
      {layout.panes.map(({ id, x, y, cols, rows }) => (
        <rect key={id} class={id === marked.id ? "marked" : undefined} x={x} y={y} width={cols + 1} height={rows + 1} />
      ))}
    </svg>
  );
}
