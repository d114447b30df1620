import type { Machine } from "../../api/http";
import type { Workspace } from "../../state/workspace";
import { Dot, type Tone } from "../../ui/feedback";

export type Presence = "online" | "offline" | "pending" | "verifying" | "disabled" | "unknown";

const TONES: Record<Presence, Tone> = {
  online: "good",
  offline: "off",
  pending: "waiting",
  verifying: "waiting",
  disabled: "bad",
  unknown: "off",
};

/** While the list cannot be refreshed, its last word on a Machine is not repeated. */
export function presenceOf(workspace: Workspace, machine: Machine | undefined): Presence {
  if (!machine || workspace.machines.problem.value) return "unknown";
  if (machine.state !== "active") return machine.state;
  return machine.online ? "online" : "offline";
}

export function PresenceLabel({ presence, id }: { presence: Presence; id?: string }) {
  return (
    <span class="presence" id={id}>
      <Dot tone={TONES[presence]} />
      {presence}
    </span>
  );
}
