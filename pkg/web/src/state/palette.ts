// What the palette can find, and in what order.
import type { IconName } from "../ui/icons";
import { type Command, keyboardCommands, pageCommands, tabCommands } from "./commands";
import type { Workspace } from "./workspace";

export interface Entry extends Command {
  /** Stays the same while the list is refreshed. */
  id: string;
  icon: IconName;
  /** Where it is, which is searched too. */
  place?: string;
}

export function paletteEntries(workspace: Workspace): Entry[] {
  const tab = workspace.shownTab.value;
  const commands = [...(tab ? [...tabCommands(tab).flat(), ...keyboardCommands(tab)] : []), ...pageCommands(workspace)];
  return [
    ...sessionEntries(workspace),
    ...(workspace.machines.value.value ?? []).map(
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
  ];
}

function sessionEntries(workspace: Workspace): Entry[] {
  return workspace.tabs.value.flatMap(({ machine, session, layout }) => {
    const id = `${machine.id} ${session.server} ${session.id}`;
    const windows = layout.value?.windows ?? [];
    return [
      { id, icon: "prompt", title: session.name, place: machine.name, run: () => workspace.jumpTo(machine, session) },
      ...(windows.length > 1 ? windows : []).map(
        (window): Entry => ({
          id: `${id} ${window.id} ${window.index}`,
          icon: "window",
          title: window.name,
          place: `window ${window.index} of ${session.name} · ${machine.name}`,
          run: () => workspace.jumpTo(machine, session, window.id),
        }),
      ),
    ];
  });
}

/** Keeps the entries that hold every word, those whose own title matches best first. */
export function search(entries: Entry[], query: string): Entry[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const rank = ({ title, place }: Entry) => {
    const name = title.toLowerCase();
    if (!words.every((word) => `${name} ${place?.toLowerCase() ?? ""}`.includes(word))) return 0;
    if (name === words.join(" ")) return Number.MAX_SAFE_INTEGER;
    return words.reduce((sum, word) => sum + Number(name.includes(word)) + Number(name.startsWith(word)), 1);
  };
  return entries
    .map((entry) => ({ entry, rank: rank(entry) }))
    .filter(({ rank }) => rank > 0)
    .sort((a, b) => b.rank - a.rank)
    .map(({ entry }) => entry);
}
