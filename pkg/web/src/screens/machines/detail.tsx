import { useState } from "preact/hooks";
import type { Enrollment, Machine } from "../../api/http";
import type { Workspace } from "../../state/workspace";
import { Copyable } from "../../ui/copyable";
import { FormDialog } from "../../ui/dialog";
import { Alert, Empty } from "../../ui/feedback";
import { Menu } from "../../ui/menu";
import { useAction } from "../../ui/use-action";
import { PresenceLabel, presenceOf } from "./presence";
import { SessionChooser } from "./session-chooser";

interface Props {
  workspace: Workspace;
  machine: Machine;
  onEnrollment(enrollment: Enrollment): Promise<void>;
}

export function MachineDetail({ workspace, machine, onEnrollment }: Props) {
  const [asking, setAsking] = useState<"reenroll" | "remove" | undefined>(undefined);
  const { error, run } = useAction();
  const presence = presenceOf(workspace, machine);
  const stopAsking = () => setAsking(undefined);

  async function reenroll() {
    const enrollment = await workspace.client.reenroll(machine.id);
    stopAsking();
    await onEnrollment(enrollment);
  }

  async function remove() {
    await workspace.client.removeMachine(machine.id);
    await workspace.machines.refresh();
  }

  const startReenroll = () => (machine.state === "active" ? setAsking("reenroll") : run(reenroll));

  return (
    <>
      <header class="machine-header">
        <div>
          <h1 class="name">{machine.name}</h1>
          <p>
            <PresenceLabel presence={presence} />
            <span class="name">
              account <code>{machine.user}</code>
            </span>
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
      <Alert message={error} />

      {presence === "online" && <SessionChooser workspace={workspace} machine={machine} />}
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
        <FormDialog
          title={`Re-enroll ${machine.name}?`}
          verb="Re-enroll"
          dangerous
          onSubmit={reenroll}
          onClose={stopAsking}
        >
          <p>Its relay is locked out and its tabs detach, until you enroll it with a new token. tmux keeps running.</p>
        </FormDialog>
      )}
      {asking === "remove" && (
        <FormDialog title={`Remove ${machine.name}?`} verb="Remove" dangerous onSubmit={remove} onClose={stopAsking}>
          <p>OwlMux forgets this Machine and locks out its relay. tmux and its sessions keep running.</p>
        </FormDialog>
      )}
    </>
  );
}
