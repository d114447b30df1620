import type { Machine } from "../../api/http";
import type { Problem } from "../../api/problem";
import type { Workspace } from "../../state/workspace";
import { Dot, Message } from "../../ui/feedback";
import { PresenceLabel, presenceOf } from "../machines/presence";

/** A Machine whose sessions are not known. Without a problem, it is not online or has yet to answer. */
export interface Unread {
  machine: Machine;
  problem?: Problem;
}

export function unreadMachines({ machines, overview }: Workspace): Unread[] {
  return (machines.value.value ?? []).flatMap((machine) => {
    // Nobody expects sessions of these.
    if (machine.proxy_only || machine.state === "disabled") return [];
    const watch = overview.watches.value.get(machine.id);
    const problem = watch?.problem.value;
    return problem || !watch?.value.value ? [{ machine, problem }] : [];
  });
}

export function UnreadList({ workspace, unread }: { workspace: Workspace; unread: Unread[] }) {
  if (unread.length === 0) return null;
  return (
    <ul class="unread-list card" aria-label="Machines whose sessions are not known">
      {unread.map(({ machine, problem }) => (
        <li key={machine.id} data-unread={machine.name}>
          <button type="button" onClick={() => workspace.showMachines(machine.id)}>
            <strong class="name">{machine.name}</strong>
          </button>
          {machine.online ? (
            <span class="presence">
              <Dot tone={problem ? "bad" : "waiting"} />
              {problem ? "failing" : "asking tmux…"}
            </span>
          ) : (
            <PresenceLabel presence={presenceOf(workspace, machine)} />
          )}
          {problem && <Message text={problem.message} />}
        </li>
      ))}
    </ul>
  );
}
