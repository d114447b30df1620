import { useState } from "preact/hooks";
import type { Enrollment, Machine } from "../../api/http";
import type { Workspace } from "../../state/workspace";
import { Copyable } from "../../ui/copyable";
import { Empty } from "../../ui/feedback";
import { Menu } from "../../ui/menu";
import { useAction } from "../../ui/use-action";
import { ChangeDialog } from "../change-dialog";
import { ProblemAlert } from "../problem";
import { Pending } from "./pending";
import { PresenceLabel, presenceOf } from "./presence";
import { SessionChooser } from "./session-chooser";

interface Props {
  workspace: Workspace;
  machine: Machine;
  onEnrollment(enrollment: Enrollment): Promise<void>;
}

export function MachineDetail({ workspace, machine, onEnrollment }: Props) {
  const [asking, setAsking] = useState<"reenroll" | "remove" | undefined>(undefined);
  // Kept here, so that an unknown outcome is still shown if the Machine goes offline with it.
  const action = useAction();
  const presence = presenceOf(workspace, machine);
  const clustered = (workspace.nodes.list.value.value?.length ?? 0) > 1;
  const stopAsking = () => setAsking(undefined);

  async function reenroll(left: AbortSignal) {
    const enrollment = await workspace.client.reenroll(machine.id, left);
    stopAsking();
    await onEnrollment(enrollment);
  }

  async function remove(left: AbortSignal) {
    const pending = await workspace.client.removeMachine(machine.id, left);
    if (pending) workspace.nodes.awaitRemoval({ machine: machine.name, node: pending.pending_on });
    await workspace.machines.refresh();
  }

  const startReenroll = () => (machine.state === "active" ? setAsking("reenroll") : action.run(reenroll));
  const outcome = {
    source: workspace.machines,
    describe: () =>
      machine.state === "active"
        ? `${machine.name} is still enrolled, and ${presence}.`
        : `${machine.name} is listed, and not enrolled. To enroll it, get a new token.`,
  };

  return (
    <>
      <header class="page-header">
        <div>
          <h1 class="name">{machine.name}</h1>
          <p>
            <PresenceLabel presence={presence} />
            <span class="name">
              account <code>{machine.user}</code>
            </span>
            {clustered && presence === "online" && (
              <span class="name">
                owner node <code>{machine.owner}</code>
              </span>
            )}
          </p>
        </div>
        <Menu label="Machine actions">
          <button type="button" onClick={startReenroll}>
            Re-enroll
          </button>
          <button type="button" class="destructive" onClick={() => setAsking("remove")}>
            Remove
          </button>
        </Menu>
      </header>
      {machine.pending_on && (
        <Pending workspace={workspace} change="Re-enrollment" machine={machine.name} node={machine.pending_on} />
      )}
      {presence !== "online" && <ProblemAlert workspace={workspace} problem={action.problem} />}

      {presence === "online" && <SessionChooser workspace={workspace} machine={machine} opening={action} />}
      {presence === "offline" && (
        <Empty icon="machine" title="The relay is not connected">
          <p>Any sessions there are untouched. They appear here as soon as the relay runs again on that host.</p>
          <Copyable what="relay command" text="owlmux-relay run" />
        </Empty>
      )}
      {(presence === "pending" || presence === "verifying") && (
        <Empty icon="machine" title="Enrollment is not finished">
          <p>Finish it on that host. If the token is lost, used or expired, start again with a new one.</p>
          <button type="button" class="button" onClick={startReenroll}>
            Get a new token
          </button>
        </Empty>
      )}

      {asking === "reenroll" && (
        <ChangeDialog
          workspace={workspace}
          outcome={outcome}
          title={`Re-enroll ${machine.name}?`}
          verb="Re-enroll"
          dangerous
          onSubmit={(_, left) => reenroll(left)}
          onClose={stopAsking}
        >
          <p>Its relay is locked out and its tabs detach, until you enroll it with a new token. tmux keeps running.</p>
        </ChangeDialog>
      )}
      {asking === "remove" && (
        <ChangeDialog
          workspace={workspace}
          outcome={outcome}
          title={`Remove ${machine.name}?`}
          verb="Remove"
          dangerous
          onSubmit={(_, left) => remove(left)}
          onClose={stopAsking}
        >
          <p>OwlMux forgets this Machine and locks out its relay. tmux and its sessions keep running.</p>
        </ChangeDialog>
      )}
    </>
  );
}
