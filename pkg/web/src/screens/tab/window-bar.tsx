import type { WindowInfo } from "../../api/frames";
import { newWindow, renameWindow } from "../../state/commands";
import type { Tab } from "../../state/tab";
import { useReveal } from "../../ui/use-reveal";
import { SmallMark } from "../overview/mark";
import { runIn, VerbButton } from "./verbs";

export function WindowBar({ tab }: { tab: Tab }) {
  const layout = tab.layout.value;
  return (
    <nav class="windows strip" aria-label="Windows">
      {layout?.windows.map((info) => (
        <WindowButton key={info.id} tab={tab} info={info} shown={info.id === layout.window} />
      ))}
      {layout && tab.mayWrite.value && <VerbButton tab={tab} command={newWindow(tab)} icon="plus" />}
    </nav>
  );
}

function WindowButton({ tab, info, shown }: { tab: Tab; info: WindowInfo; shown: boolean }) {
  const ref = useReveal<HTMLButtonElement>(shown);
  return (
    <button
      ref={ref}
      type="button"
      data-window={info.id}
      aria-current={shown ? "true" : undefined}
      onClick={() => {
        tab.focusActivePane();
        if (!shown) tab.selectWindow(info.id);
      }}
      onDblClick={() => runIn(tab, renameWindow(tab, info))}
    >
      <span class="index">{info.index}</span> <span class="name">{info.name}</span>{" "}
      {info.active && !shown && <span class="badge">active</span>}
      {info.zoomed && <span class="badge">zoomed</span>}
      <SmallMark mark={tab.marks.byWindow.value.get(info.id)} />
    </button>
  );
}
