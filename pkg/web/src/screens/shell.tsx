import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { toast } from "../state/toast";
import type { Workspace } from "../state/workspace";
import { viewportBox } from "../terminal/geometry";
import { Message } from "../ui/feedback";
import { AccessPage } from "./access/page";
import { Transfers } from "./files/transfers";
import { MachinesPage } from "./machines/page";
import { Modals } from "./modals/modals";
import { NodesPage } from "./nodes/page";
import { OverviewPage } from "./overview/page";
import { TabPage } from "./tab/page";
import { TopBar } from "./top-bar";

/** The signed-in page. Only the tab that is shown is in the document. */
export function Shell({ workspace }: { workspace: Workspace }) {
  const tab = workspace.shownTab.value;
  const Page = pageOf(workspace);
  const needy = workspace.attention.count.value;
  const title = `${needy ? `(${needy}) ` : ""}${tab ? `${tab.name.value} · ${tab.machine.name} · ` : ""}OwlMux`;
  useEffect(() => {
    document.title = title;
    return () => {
      document.title = "OwlMux";
    };
  }, [title]);

  return (
    <div class="shell">
      <TopBar workspace={workspace} />
      <main>
        <ViewportGauge />
        {tab ? <TabPage key={tab.id} workspace={workspace} tab={tab} /> : <Page workspace={workspace} />}
      </main>
      <Transfers tab={tab} />
      <Modals workspace={workspace} />
      <Toast />
    </div>
  );
}

function pageOf({ onOverview, onNodes, place }: Workspace) {
  if (onOverview.value) return OverviewPage;
  if (onNodes.value) return NodesPage;
  return place.value.access ? AccessPage : MachinesPage;
}

/** An invisible box where a tab's window goes, so that its size is known before any tab is open. */
function ViewportGauge() {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) viewportBox.value = entry.contentRect;
    });
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return <div ref={ref} class="viewport-gauge" />;
}

function Toast() {
  return (
    <div class="toast" role="status">
      {toast.value && <Message text={toast.value} />}
    </div>
  );
}
