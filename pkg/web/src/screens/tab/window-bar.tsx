import type { WindowInfo } from "../../api/frames";
import type { Tab } from "../../state/tab";
import { Icon } from "../../ui/icons";
import { useReveal } from "../../ui/use-reveal";

export function WindowBar({ tab }: { tab: Tab }) {
  const layout = tab.layout.value;
  return (
    <nav class="windows strip" aria-label="Windows">
      {layout?.windows.map((info) => (
        <WindowButton key={info.id} tab={tab} info={info} shown={info.id === layout.window} />
      ))}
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
      onClick={() => (shown ? tab.focusActivePane() : tab.selectWindow(info.id))}
    >
      <span class="index">{info.index}</span> <span class="name">{info.name}</span>{" "}
      {info.active && !shown && <span class="badge">active</span>}
      {info.zoomed && <span class="badge">zoomed</span>}
      {info.bell && (
        <span class="bell" role="img" aria-label="bell">
          <Icon name="bell" />
        </span>
      )}
    </button>
  );
}
