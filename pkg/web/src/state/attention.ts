// What needs the user: marks on tabs, their count, notifications, and what the user has looked at.
import { computed, effect, untracked } from "@preact/signals";
import type { MachineRef, SessionRef } from "../api/http";
import { describeMark, type Mark, sessionKey } from "../api/overview";
import { pageVisible } from "./browser";
import type { Reading } from "./machine-watch";
import { type Destination, notify, notifying, onNotificationClick, withdraw } from "./notifications";
import { asSession } from "./overview";
import type { Tab } from "./tab";
import { toastFailure } from "./toast";
import type { Workspace } from "./workspace";

// A page that was left open on a desk must not clear the marks that a phone is waiting for.
const PRESENT_FOR_MS = 60_000;
const LOOK_EVERY_MS = 1_000;
const LOOK_DELAY_MS = 20;

const tagOf = (machine: MachineRef, session: SessionRef, window: string) =>
  `${sessionKey(machine.id, session)} ${window}`;

/** A bell has no time of its own: tmux only keeps a flag. */
const eventOf = ({ reason, text, at }: Mark) => `${reason} ${reason === "quiet" ? at : (text ?? "")}`;

export class Attention {
  /** The sessions that need the user, as far as this page knows. */
  readonly count = computed(() => {
    const { overview, tabs } = this.workspace;
    const needy = new Set(
      overview.watching.value ? overview.sessions.value.flatMap(({ key, mark }) => (mark ? [key] : [])) : [],
    );
    for (const tab of tabs.value) {
      const key = sessionKey(tab.machine.id, tab.session);
      if (tab.marks.byWindow.value.size > 0) needy.add(key);
      else needy.delete(key);
    }
    return needy.size;
  });

  private readonly followed = new WeakSet<Tab>();
  /** For each Machine that has been read, the event last seen on each marked window. */
  private readonly known = new Map<string, Map<string, string>>();
  private viewed?: { tab: Tab; window: string };
  private touchedAt = Date.now();
  private lookedAt = 0;

  constructor(private readonly workspace: Workspace) {}

  run(until: AbortSignal): void {
    const { workspace } = this;
    const stops = [
      effect(() => (notifying.value ? workspace.overview.start() : undefined)),
      effect(() => {
        for (const tab of workspace.tabs.value) this.follow(tab);
      }),
      effect(() => {
        const tab = pageVisible.value ? workspace.shownTab.value : undefined;
        untracked(() => {
          // Coming to a tab is a sign of life, also when it takes no key or touch.
          if (tab) this.touchedAt = Date.now();
          this.lookAgain();
        });
      }),
      workspace.machines.value.subscribe((machines) => this.forgetAllBut(machines ?? [])),
      effect(() => showBadge(this.count.value)),
      () => showBadge(0),
    ];
    for (const stop of stops) until.addEventListener("abort", stop);
    for (const event of ["keydown", "input", "pointerdown", "pointermove", "wheel"]) {
      addEventListener(event, () => this.touch(), { capture: true, passive: true, signal: until });
    }
    onNotificationClick((destination) => this.open(destination), until);
  }

  /** What a Machine's first reading shows is not news. */
  takeReading(machineId: string, { sessions, askedAt }: Reading): void {
    const machine = this.workspace.machine(machineId);
    if (!machine) return;
    const before = this.known.get(machine.id);
    const events = new Map<string, string>();
    for (const overview of sessions) {
      const session = asSession(overview);
      const tabs = this.workspace.tabs.value.filter((tab) => tab.shows(machine, session));
      const hearsAlerts = tabs.some((tab) => tab.control.state.value);
      for (const tab of tabs) tab.marks.followOverview(overview.windows, askedAt);
      for (const { id, needs_you: mark } of overview.windows) {
        if (!mark) continue;
        const tag = tagOf(machine, session, id);
        events.set(tag, eventOf(mark));
        const isNews = before && before.get(tag) !== eventOf(mark);
        if (isNews && (mark.reason === "quiet" || !hearsAlerts)) this.announce(machine, session, id, mark);
      }
    }
    for (const tag of before?.keys() ?? []) if (!events.has(tag)) void withdraw(tag);
    this.known.set(machine.id, events);
    this.lookAgain();
  }

  private forgetAllBut(machines: MachineRef[]): void {
    const listed = new Set(machines.map(({ id }) => id));
    for (const id of this.known.keys()) if (!listed.has(id)) this.known.delete(id);
  }

  private follow(tab: Tab): void {
    if (this.followed.has(tab)) return;
    this.followed.add(tab);
    const { machine, session, marks } = tab;
    const entry = this.workspace.overview.sessions.peek().find(({ key }) => key === sessionKey(machine.id, session));
    if (entry && this.workspace.overview.watching.peek()) marks.followOverview(entry.windows, 0);

    tab.on("alert", ({ kind, text, window }) => {
      const mark = { reason: kind, text };
      if (!marks.raise(window, mark)) return;
      this.known.get(machine.id)?.set(tagOf(machine, session, window), eventOf(mark));
      this.announce(machine, { ...session, name: tab.name.value }, window, mark);
    });
    for (const type of ["layout", "control", "done", "alert"] as const) tab.on(type, () => this.lookAgain());
  }

  private announce(machine: MachineRef, session: SessionRef, window: string, mark: Mark): void {
    const { viewed } = this;
    const inView = this.workspace.onOverview.value || (viewed?.tab.shows(machine, session) && viewed.window === window);
    if (inView && pageVisible.value && document.hasFocus()) return;
    const destination = { machineId: machine.id, session, window };
    void notify(tagOf(machine, session, window), `${session.name} on ${machine.name}`, describeMark(mark), destination);
  }

  private open({ machineId, session, window }: Destination): void {
    const { workspace } = this;
    const machine = workspace.machine(machineId);
    void toastFailure(() => (machine ? workspace.jumpTo(machine, session, window) : workspace.showOverview()));
  }

  private touch(): void {
    this.touchedAt = Date.now();
    if (this.touchedAt - this.lookedAt < LOOK_EVERY_MS) return;
    this.lookedAt = this.touchedAt;
    // A key and its echo go first.
    setTimeout(() => this.look(), LOOK_DELAY_MS);
  }

  /** Follows what is in view. The user has seen a window on coming to it and on leaving it, and a mark that appears on it. */
  private lookAgain(): void {
    const tab = pageVisible.value ? this.workspace.shownTab.value : undefined;
    // A tab shows tmux's current window for a moment, on its way to another.
    const window = tab?.control.state.value && tab.settled ? tab.layout.value?.window : undefined;
    if (tab !== this.viewed?.tab || window !== this.viewed?.window) {
      this.look();
      this.viewed = tab && window ? { tab, window } : undefined;
      this.look();
    } else if (tab && window && document.hasFocus() && tab.marks.byWindow.value.has(window)) {
      this.look();
    }
  }

  private look(): void {
    if (!this.viewed || Date.now() - this.touchedAt > PRESENT_FOR_MS) return;
    const { tab, window } = this.viewed;
    this.lookedAt = Date.now();
    if (tab.marks.byWindow.value.has(window)) void withdraw(tagOf(tab.machine, tab.session, window));
    tab.marks.clear(window);
  }
}

/** On the installed app's icon. */
function showBadge(count: number): void {
  navigator.setAppBadge?.(count).catch(() => {});
}
