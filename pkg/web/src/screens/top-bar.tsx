import { signOut } from "../state/auth";
import { type Modal, modal, PALETTE_KEYS } from "../state/modal";
import type { Tab } from "../state/tab";
import type { Workspace } from "../state/workspace";
import { Dot, type Tone } from "../ui/feedback";
import { Icon, type IconName, Owl } from "../ui/icons";
import { useReveal } from "../ui/use-reveal";
import { SmallMark } from "./overview/mark";

export function TopBar({ workspace }: { workspace: Workspace }) {
  const onNodes = workspace.onNodes.value;
  const onAccess = workspace.place.value.access;
  const onOverview = workspace.onOverview.value;
  const needy = workspace.attention.count.value;
  return (
    <header class="top-bar">
      <button
        type="button"
        class="page-link"
        aria-current={onOverview ? "page" : undefined}
        aria-description={needy ? `${needy} waiting for you` : undefined}
        onClick={() => workspace.showOverview()}
      >
        <Owl />
        <span class="wide-only">Overview</span>
        {needy > 0 && (
          <span class="needy-count" aria-hidden="true">
            {needy}
          </span>
        )}
      </button>
      <button
        type="button"
        class="page-link"
        aria-current={onOverview || onNodes || onAccess || workspace.shownTab.value ? undefined : "page"}
        onClick={() => workspace.showMachines()}
      >
        <Icon name="machine" />
        <span class="wide-only">Machines</span>
      </button>
      {workspace.may("observe") && (
        <button
          type="button"
          class="page-link spare"
          aria-current={onNodes ? "page" : undefined}
          onClick={() => workspace.showNodes()}
        >
          <Icon name="nodes" />
          <span class="wide-only">Nodes</span>
        </button>
      )}
      <nav class="tabs strip" aria-label="Tabs">
        {workspace.tabs.value.map((tab) => (
          <TabHandle key={tab.id} workspace={workspace} tab={tab} />
        ))}
      </nav>
      <Opener icon="search" label="Go to or run" keys={PALETTE_KEYS} opens={{ kind: "palette" }} />
      <button
        type="button"
        class="button quiet small icon-only spare"
        aria-label="Access"
        title="Access"
        aria-current={onAccess ? "page" : undefined}
        onClick={() => workspace.showAccess()}
      >
        <Icon name="key" />
      </button>
      <Opener icon="settings" label="Settings" opens={{ kind: "settings" }} />
      <button type="button" class="button quiet small spare" onClick={() => signOut()}>
        <Icon name="signOut" />
        <span class="wide-only">Sign out</span>
      </button>
    </header>
  );
}

function Opener({ icon, label, keys, opens }: { icon: IconName; label: string; keys?: string; opens: Modal }) {
  function open() {
    modal.value = opens;
  }
  return (
    <button
      type="button"
      class={`button quiet small icon-only${opens.kind === "settings" ? " spare" : ""}`}
      aria-label={label}
      title={keys ? `${label} (${keys})` : label}
      onClick={open}
    >
      <Icon name={icon} />
    </button>
  );
}

function TabHandle({ workspace, tab }: { workspace: Workspace; tab: Tab }) {
  const shown = workspace.shownTab.value === tab;
  const ref = useReveal<HTMLDivElement>(shown);
  const name = tab.name.value;
  // The tab that stays in view must not lose the keyboard to these buttons.
  const thenFocus = (action: () => void) => () => {
    action();
    workspace.shownTab.value?.focusActivePane();
  };
  return (
    <div ref={ref} class={shown ? "tab shown" : "tab"} data-tab={name}>
      <button
        type="button"
        class="tab-label"
        title={`${name} on ${tab.machine.name}`}
        aria-current={shown ? "page" : undefined}
        onClick={thenFocus(() => workspace.showTab(tab))}
      >
        <Dot {...status(tab)} />
        <span class="name">{name}</span> <span class="name secondary wide-only">{tab.machine.name}</span>
        <SmallMark mark={[...tab.marks.byWindow.value.values()][0]} />
      </button>
      <button
        type="button"
        class="tab-close"
        aria-label={`Close ${name}`}
        onClick={thenFocus(() => workspace.closeTab(tab))}
      >
        <Icon name="close" />
      </button>
    </div>
  );
}

function status(tab: Tab): { tone: Tone; label: string } {
  const { state } = tab.link.value;
  if (state === "detached") return { tone: "bad", label: "Detached" };
  if (state !== "live" || tab.silent.value) return { tone: "waiting", label: "Connecting" };
  return tab.isWriter.value ? { tone: "writer", label: "Writer" } : { tone: "good", label: "Observer" };
}
