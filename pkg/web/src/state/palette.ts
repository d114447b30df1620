// What the palette can find, and in what order.
import { hasSessions, NEVER_LEFT } from "../api/http";
import { type Mark, sessionKey } from "../api/overview";
import type { IconName } from "../ui/icons";
import { matching, wordsOf } from "../ui/matching";
import { type Command, keyboardCommands, pageCommands, tabCommands } from "./commands";
import type { Workspace } from "./workspace";

export interface Entry extends Command {
  /** Stays the same while the list is refreshed. */
  id: string;
  icon: IconName;
  /** Where it is, which is searched too. */
  place?: string;
  mark?: Mark;
  /** Listed only once something is typed. */
  minor?: boolean;
}

export function paletteEntries(workspace: Workspace): Entry[] {
  const tab = workspace.shownTab.value;
  const machines = workspace.machines.value.value ?? [];
  const commands = [...(tab ? [...tabCommands(tab).flat(), ...keyboardCommands(tab)] : []), ...pageCommands(workspace)];
  return [
    ...sessionEntries(workspace),
    ...machines.map(
      ({ id, name, online }): Entry => ({
        id,
        icon: "machine",
        title: name,
        place: online ? "Machine" : "Machine, offline",
        run: () => workspace.showMachines(id),
      }),
    ),
    ...commands.map(
      (command): Entry => ({
        ...command,
        id: command.title,
        icon: "chevron",
        keys: command.keys ?? tab?.keyTable.describe(command.action),
      }),
    ),
    ...machines
      .filter((machine) => hasSessions(machine) && workspace.may("write"))
      .map(
        (machine): Entry => ({
          id: `new ${machine.id}`,
          icon: "plus",
          title: "New session",
          place: machine.name,
          minor: machine.id !== tab?.machine.id,
          run: () => workspace.newSession(machine, "", NEVER_LEFT),
        }),
      ),
  ];
}

/** Open tabs come first, and speak for their own sessions, being more recent than the overview. */
function sessionEntries(workspace: Workspace): Entry[] {
  const open = workspace.tabs.value.map(({ machine, session, name, layout }) => ({
    key: sessionKey(machine.id, session),
    machine,
    session: { ...session, name: name.value },
    windows: layout.value?.windows ?? [],
  }));
  const marks = new Map(
    workspace.overview.sessions.value.map(({ key, mark, window }) => [key, mark && { mark, window }]),
  );
  const listed = new Set<string>();
  return [...open, ...workspace.overview.sessions.value].flatMap(({ key, machine, session, windows }): Entry[] => {
    if (listed.has(key)) return [];
    listed.add(key);
    const needs = marks.get(key);
    return [
      {
        id: key,
        icon: "prompt",
        title: session.name,
        place: machine.name,
        mark: needs?.mark,
        run: () => workspace.jumpTo(machine, session, needs?.window),
      },
      ...windows.map(
        (window): Entry => ({
          id: `${key} ${window.id} ${window.index}`,
          icon: "window",
          title: window.name,
          place: `window ${window.index} of ${session.name} · ${machine.name}`,
          minor: windows.length < 2 || !workspace.shownTab.value?.shows(machine, session),
          run: () => workspace.jumpTo(machine, session, window.id),
        }),
      ),
    ];
  });
}

/** Keeps the entries that hold every word, those whose own title matches best first. */
export function search(entries: Entry[], query: string): Entry[] {
  const words = wordsOf(query);
  if (words.length === 0) return entries.filter(({ minor }) => !minor);
  const rank = ({ title }: Entry) => {
    const name = title.toLowerCase();
    if (name === words.join(" ")) return Number.MAX_SAFE_INTEGER;
    return words.reduce((sum, word) => sum + Number(name.includes(word)) + Number(name.startsWith(word)), 1);
  };
  return matching(entries, query, ({ title, place }) => `${title} ${place ?? ""}`)
    .map((entry) => ({ entry, rank: rank(entry) }))
    .sort((a, b) => b.rank - a.rank)
    .map(({ entry }) => entry);
}
