import { computed, effect, signal, untracked } from "@preact/signals";
import { hasSessions, type Machine, type Session } from "../api/http";
import { type Mark, type SessionOverview, sessionKey, type WindowOverview } from "../api/overview";
import { matching } from "../ui/matching";
import { type Reading, watchMachine } from "./machine-watch";
import { pageAwake } from "./notifications";
import type { Polled } from "./polled";
import type { Workspace } from "./workspace";

const EVERY_MS = 2_000;
// With many Machines each is read less often, so that the page asks at most ten times a second.
const MS_PER_MACHINE = 100;
/** Each reading needs an SSH login, which the node then keeps for minutes. */
export const MAX_WATCHED = 200;

/** A session, as last read. */
export interface Entry {
  key: string;
  machine: Machine;
  session: Session;
  windows: WindowOverview[];
  /** The window that most needs the user, or else the current one. The command, preview and mark are its. */
  window: string;
  preview: string[];
  mark?: Mark;
  /** The last activity, on this browser's clock. */
  activity: string;
}

/** Every session on every Machine. Nothing is asked of a Machine unless something has called `start`. */
export class Overview {
  /** Chooses among more Machines than can be watched. */
  readonly filter = signal("");
  readonly chosen = computed(() =>
    matching(this.workspace.machines.value.value ?? [], this.filter.value, ({ name }) => name),
  );
  /** The chosen ones that have sessions, up to the limit. Those with an open tab count first. */
  readonly watched = computed(() => {
    const online = this.chosen.value.filter(hasSessions);
    if (online.length <= MAX_WATCHED) return online;
    const open = new Set(this.workspace.tabs.value.map(({ machine }) => machine.id));
    let room = MAX_WATCHED - open.size;
    return online.filter(({ id }) => open.has(id) || room-- > 0);
  });
  /** Each watched Machine's readings, by its id. */
  readonly watches = signal(new Map<string, Polled<Reading>>());
  /** By Machine, then by name. A Machine that cannot be read has none. */
  readonly sessions = computed(() =>
    this.watched.value.flatMap((machine) => {
      const watch = this.watches.value.get(machine.id);
      const reading = watch?.problem.value ? undefined : watch?.value.value;
      return reading ? entriesOf(machine, reading) : [];
    }),
  );
  readonly watching = computed(() => this.watchers.value > 0);

  private readonly watchers = signal(0);
  private readonly running = new Map<string, { epoch: number; stop(): void }>();

  constructor(private readonly workspace: Workspace) {}

  /** Keeps `sessions` fresh. Returns the function that stops it. */
  start(): () => void {
    untracked(() => this.watchers.value++);
    return () => untracked(() => this.watchers.value--);
  }

  /** Follows the list of Machines. Returns the function that stops it. */
  run(): () => void {
    const stop = effect(() => {
      const online = this.watched.value;
      const wanted = this.watching.value ? online : [];
      untracked(() => {
        this.keepWatches(online);
        this.runWatches(wanted);
      });
    });
    return () => {
      stop();
      this.runWatches([]);
    };
  }

  /** A watch outlives its watchers, so that the next one has something to show at once. */
  private keepWatches(online: Machine[]): void {
    const known = this.watches.value;
    if (online.length === known.size && online.every(({ id }) => known.has(id))) return;
    this.watches.value = new Map(online.map(({ id }) => [id, known.get(id) ?? this.newWatch(id)]));
  }

  /** Made inside `keepWatches`, its closures would hold on to the earlier watches, and those to theirs. */
  private newWatch(machineId: string): Polled<Reading> {
    const { client, attention } = this.workspace;
    const everyMs = () => Math.max(EVERY_MS, this.watches.peek().size * MS_PER_MACHINE);
    return watchMachine(client, machineId, everyMs, (reading) => attention.takeReading(machineId, reading));
  }

  /** A new epoch starts afresh, since it voids the last owner's retry_after. */
  private runWatches(wanted: Machine[]): void {
    const epochs = new Map(wanted.map(({ id, epoch }) => [id, epoch]));
    for (const [id, { epoch, stop }] of this.running) {
      if (epochs.get(id) === epoch) continue;
      stop();
      this.running.delete(id);
    }
    for (const [id, epoch] of epochs) {
      const watch = this.watches.value.get(id);
      if (watch && !this.running.has(id)) this.running.set(id, { epoch, stop: watch.start(pageAwake) });
    }
  }
}

export function asSession({ id, server, name, attached, activity, command, windows }: SessionOverview): Session {
  return { id, server, name, attached, activity, command, windows: windows.length };
}

const entries = new WeakMap<Reading, Entry[]>();

/** They stay the same objects until there is news, so that one Machine's answer redraws no other's cards. */
function entriesOf(machine: Machine, reading: Reading): Entry[] {
  const known = entries.get(reading);
  if (known?.[0]?.machine === machine) return known;
  const made = reading.sessions.map((session) => entryOf(machine, session, reading));
  entries.set(reading, made);
  return made;
}

function entryOf(machine: Machine, session: SessionOverview, { time, askedAt }: Reading): Entry {
  const { windows, window, preview, needs_you: mark } = session;
  const idleMs = Date.parse(time ?? session.activity) - Date.parse(session.activity);
  const activity = new Date(askedAt - idleMs).toISOString();
  return {
    key: sessionKey(machine.id, session),
    machine,
    session: asSession(session),
    windows,
    window,
    preview,
    mark,
    activity,
  };
}
