import { hasSessions, type Machine } from "../../api/http";
import type { Problem } from "../../api/problem";
import type { Workspace } from "../../state/workspace";
import { Dot, Message } from "../../ui/feedback";
import { useCap } from "../../ui/use-narrowing";
import { PresenceLabel, presenceOf } from "../machines/presence";

const STEP = 50;

/** A Machine whose sessions are not known. Without a problem, it is not online or has yet to answer. */
export interface Unread {
  machine: Machine;
  problem?: Problem;
}

export function unreadMachines({ overview }: Workspace): Unread[] {
  const watches = overview.watches.value;
  const unread: Unread[] = [];
  for (const machine of overview.chosen.value) {
    // Nobody expects sessions of these.
    if (machine.proxy_only || machine.state === "disabled") continue;
    const watch = watches.get(machine.id);
    const problem = watch?.problem.value;
    if (watch ? problem || !watch.value.value : !hasSessions(machine)) unread.push({ machine, problem });
  }
  return unread;
}

export function UnreadList({ workspace, unread }: { workspace: Workspace; unread: Unread[] }) {
  const { shown, more } = useCap(unread, STEP);
  if (unread.length === 0) return null;
  return (
    <>
      <ul class="unread-list card" aria-label="Machines whose sessions are not known">
        {shown.map(({ machine, problem }) => (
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
      {more}
    </>
  );
}
