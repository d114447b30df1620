import type { Workspace } from "../state/workspace";
import { AccessPage } from "./access/page";
import { Transfers } from "./files/transfers";
import { shellClass, Toast, useTitle, ViewportGauge } from "./frame";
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
  useTitle(title);

  return (
    <div class={shellClass(tab, workspace.tabs.value.length)}>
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
