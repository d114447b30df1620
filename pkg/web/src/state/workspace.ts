import { batch, computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import { Client, type Deployment, type Machine, type MachineRef, type SessionRef } from "../api/http";
import type { Login } from "../api/login";
import { Manage } from "../api/manage";
import { type Ability, type Me, may } from "../api/me";
import { ApiError, type Problem } from "../api/problem";
import { Spare } from "../api/spare";
import { viewportCells } from "../terminal/geometry";
import type { AccessSection } from "./access-sections";
import { Attention } from "./attention";
import { perform } from "./bound-actions";
import { afterDrawing, onWake, pageVisible } from "./browser";
import { followMe } from "./me";
import { Nodes } from "./nodes";
import { pageAwake } from "./notifications";
import { Overview } from "./overview";
import { Polled } from "./polled";
import { guardAgainstCtrlW } from "./reserved-keys";
import { stored } from "./storage";
import { Tab, type TabOwner } from "./tab";
import { clearToast } from "./toast";

const MAX_TABS = 16;
const POLL_MACHINES_MS = 1_500;
// A long list is read less often, so that a page costs the server about the same whatever its length.
const POLL_MS_PER_MACHINE = 1;

/** Whether Overview, and not Machines, was the last of the two that this browser showed. */
const prefersOverview = stored("prefersOverview", false);

/** Where the user is: in a tab, on the Overview, Nodes or Access page, or else on the Machines page. */
interface Place {
  tabId?: number;
  overview?: boolean;
  nodes?: boolean;
  access?: AccessSection;
  machineId?: string;
}

/** Everything that exists only while signed in. */
export class Workspace {
  readonly client: Client;
  readonly manage: Manage;
  readonly me: ReadonlySignal<Me>;
  readonly machines: Polled<Machine[]> = new Polled(
    () => this.client.machines(),
    () => Math.max(POLL_MACHINES_MS, (this.machines.value.peek()?.length ?? 0) * POLL_MS_PER_MACHINE),
  );
  readonly nodes: Nodes;
  readonly tabs = signal<Tab[]>([]);
  readonly place = signal<Place>({ overview: location.hash === "#overview" || prefersOverview.peek() });
  readonly shownTab = computed(() => this.tabs.value.find((tab) => tab.id === this.place.value.tabId));
  /** A tab that has closed leaves the user on the page that they last used. */
  readonly onOverview = computed(() => {
    const { tabId, overview } = this.place.value;
    return tabId ? !this.shownTab.value && prefersOverview.peek() : !!overview;
  });
  readonly onNodes = computed(() => !!this.place.value.nodes && this.may("observe"));
  /** A tab shows nothing of the nodes, and nor does the overview. */
  private readonly needsNodes = computed(() => !this.shownTab.value && !this.onOverview.value && this.may("observe"));
  readonly overview: Overview = new Overview(this);
  readonly attention: Attention = new Attention(this);
  private readonly tabOwner: TabOwner;
  private readonly lifetime = new AbortController();

  constructor(
    login: Login,
    readonly deployment: Deployment,
    me: Me,
    onUnauthenticated: (problem: Problem) => void,
  ) {
    this.client = new Client(login, onUnauthenticated);
    this.manage = new Manage(this.client);
    this.nodes = new Nodes(this.client);
    const { signal } = this.lifetime;
    const following = followMe(this.client, me);
    this.me = following.me;
    const spare = new Spare(login);
    this.tabOwner = {
      me: this.me,
      spare,
      isInFront: (tab) => tab === this.shownTab.value,
      onUnauthenticated,
      doubtRole: following.readAgain,
      machineName: (id) => this.machine(id)?.name,
      perform: (...bound) => perform(this, ...bound),
    };
    // Whatever keeps the list from being read would kill a spare too.
    const wantsSpare = computed(() => pageVisible.value && !this.machines.problem.value);
    const stops = [
      following.stop,
      effect(() => (wantsSpare.value ? spare.keep() : undefined)),
      this.machines.start(pageAwake),
      this.overview.run(),
      effect(() => (this.needsNodes.value ? this.nodes.list.start() : undefined)),
      this.place.subscribe(({ tabId, nodes, access, overview }) => {
        if (!tabId && !nodes && !access) prefersOverview.value = !!overview;
      }),
      this.shownTab.subscribe((shown) => {
        // Control goes where the user goes.
        const writer = this.tabs.value.find((tab) => tab.isWriter.value && tab.machine.id === shown?.machine.id);
        if (writer) shown?.control.takeIfFree();
      }),
    ];
    for (const stop of stops) signal.addEventListener("abort", stop);
    this.attention.run(signal);
    guardAgainstCtrlW(signal);
    onWake(() => {
      for (const tab of this.tabs.value) tab.probe();
    }, signal);

    // Places are history entries without a URL, so Back stays in the page, which would lose the key if left.
    history.replaceState(this.place.value, "");
    const goBackOrForward = (event: PopStateEvent) => {
      this.place.value = event.state ?? {};
    };
    addEventListener("popstate", goBackOrForward, { signal });
  }

  may(ability: Ability): boolean {
    return may(this.me.value, ability);
  }

  /** As last listed. */
  machine(id: string): Machine | undefined {
    return this.machines.value.value?.find((machine) => machine.id === id);
  }

  showMachines(machineId = this.place.value.machineId): void {
    this.go({ machineId });
  }

  showOverview(): void {
    this.go({ overview: true, machineId: this.place.value.machineId });
  }

  showNodes(): void {
    this.go({ nodes: true, machineId: this.place.value.machineId });
  }

  /** Shows the first section that the user may see, if not this one. */
  showAccess(section: AccessSection = this.place.value.access ?? "Keys"): void {
    this.go({ access: section, machineId: this.place.value.machineId });
  }

  showTab(tab: Tab): void {
    this.go({ tabId: tab.id, machineId: tab.machine.id });
  }

  /** Opens a tab on the session, as an observer. Throws if there is no room for one. */
  openSession(machine: MachineRef, session: SessionRef): Tab {
    this.requireRoom();
    const tab = new Tab(this.client, machine, session, this.tabOwner);
    tab.open();
    batch(() => {
      this.tabs.value = [...this.tabs.value, tab];
      this.showTab(tab);
    });
    return tab;
  }

  /** Brings back a tab of an earlier visit, detached. */
  restoreTab(machine: MachineRef, session: SessionRef): Tab {
    const tab = new Tab(this.client, machine, session, this.tabOwner);
    this.tabs.value = [...this.tabs.value, tab];
    return tab;
  }

  /** Shows the session's tab, opening one if need be, and perhaps one of its windows. Throws as `openSession` does. */
  jumpTo(machine: MachineRef, session: SessionRef, window?: string): Tab {
    const tab = this.tabs.value.find((open) => open.shows(machine, session)) ?? this.openSession(machine, session);
    this.showTab(tab);
    tab.reattach();
    if (window) tab.turnTo(window);
    return tab;
  }

  async newSession(machine: MachineRef, name: string, left: AbortSignal): Promise<void> {
    this.requireRoom();
    const session = await this.client.newSession(machine.id, name, viewportCells.value, left);
    if (!this.lifetime.signal.aborted) this.openSession(machine, session).control.takeIfFree();
  }

  closeTab(tab: Tab): void {
    const tabs = this.tabs.value;
    const neighbour = tabs[tabs.indexOf(tab) + 1] ?? tabs[tabs.indexOf(tab) - 1];
    batch(() => {
      if (tab === this.shownTab.value && neighbour) this.showTab(neighbour);
      this.tabs.value = tabs.filter((other) => other !== tab);
    });
    tab.dispose();
  }

  dispose(): void {
    this.lifetime.abort();
    for (const tab of this.tabs.value) tab.dispose();
  }

  private requireRoom(): void {
    if (this.tabs.value.length < MAX_TABS) return;
    throw new ApiError(
      "too_large",
      `${MAX_TABS} tabs are open, which is the limit. Close one first; its session keeps running.`,
    );
  }

  private go(place: Place): void {
    const parts = ["tabId", "overview", "nodes", "access", "machineId"] as const;
    if (parts.every((part) => (place[part] || undefined) === (this.place.value[part] || undefined))) return;
    clearToast();
    this.place.value = place;
    afterDrawing(() => history.pushState(place, ""));
  }
}
