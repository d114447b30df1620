import { signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { hasSessions } from "../../api/http";
import type { OpenAttachment } from "../../api/manage";
import { usePolled } from "../../state/use-polled";
import type { Workspace } from "../../state/workspace";

const POLL_NAMES_MS = 10_000;
const MAX_MACHINES = 20;

/** Only tmux knows what a session is called. This asks the Machines of the first attachments, and gives the id for the rest. */
export function useSessionNames({ machines, client }: Workspace, attachments: OpenAttachment[]) {
  const askable = new Map(machines.value.value?.filter(hasSessions).map(({ name, id }) => [name, id]));
  const tabs = attachments.filter(({ kind, machine }) => kind !== "proxy" && askable.has(machine));
  const asked = [...new Set(tabs.map(({ machine }) => machine))].slice(0, MAX_MACHINES);
  const names = useMemo(() => signal(new Map<string, string>()), []);

  // One at a time, which leaves the browser its other connections.
  async function read(unwanted: AbortSignal) {
    for (const machine of asked) {
      if (unwanted.aborted) return;
      const sessions = await client.sessions(askable.get(machine) ?? "").catch(() => []);
      names.value = new Map([...names.peek(), ...sessions.map(({ id, name }) => [`${id} ${machine}`, name] as const)]);
    }
  }
  usePolled(read, POLL_NAMES_MS, [JSON.stringify(asked.toSorted())]);

  const known = names.value;
  return ({ session, machine }: OpenAttachment) => known.get(`${session} ${machine}`) ?? `session ${session}`;
}
