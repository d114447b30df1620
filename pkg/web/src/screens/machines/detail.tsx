import type { ComponentType } from "preact";
import { useState } from "preact/hooks";
import { type Enrollment, hasSessions, type Machine } from "../../api/http";
import type { Workspace } from "../../state/workspace";
import { Copyable } from "../../ui/copyable";
import { Empty } from "../../ui/feedback";
import { Menu } from "../../ui/menu";
import { useAction } from "../../ui/use-action";
import { ProblemAlert } from "../problem";
import { ConnectWithSSH, Disable, Enroll, Limit, type MachineDialogProps, Rebind, Remove, Rename } from "./dialogs";
import { Pending } from "./pending";
import { PresenceLabel, presenceOf } from "./presence";
import { ProxyGuide } from "./proxy-guide";
import { SessionChooser } from "./session-chooser";

interface Props {
  workspace: Workspace;
  machine: Machine;
  onEnrollment(enrollment: Enrollment): Promise<void>;
}

type MachineDialog = ComponentType<MachineDialogProps>;

export function MachineDetail({ workspace, machine, onEnrollment }: Props) {
  const [{ Asking }, setAsking] = useState<{ Asking?: MachineDialog }>({});
  // Kept here, so that an unknown outcome is still shown if the Machine goes offline with it.
  const action = useAction();
  const presence = presenceOf(workspace, machine);
  const manages = workspace.may("manage");
  const administers = workspace.may("administer");
  const usable = presence === "online" && hasSessions(machine);

  const ask = (dialog: MachineDialog) => () => setAsking({ Asking: dialog });
  const newToken = () =>
    action.run(async (left) => onEnrollment(await workspace.manage.reissueToken(machine.id, {}, { left })));
  const enable = () =>
    action.run(async (left) => {
      await workspace.manage.enableMachine(machine.id, { left });
      await workspace.machines.refresh();
    });

  const menu = Object.entries({
    "Connect with ssh":
      workspace.me.value.proxy && !machine.proxy_only && machine.state === "active" && ask(ConnectWithSSH),
    Rename: administers && ask(Rename),
    "Change credential": administers && usable && ask(Rebind),
    "Attachment limit": administers && ask(Limit),
    [machine.enrolled ? "Re-enroll" : "New token"]: manages && ask(Enroll),
    Disable: manages && machine.state !== "disabled" && ask(Disable),
    Remove: manages && ask(Remove),
  }).flatMap(([label, open]) =>
    open ? (
      <button key={label} type="button" class={label === "Remove" ? "destructive" : undefined} onClick={open}>
        {label}
      </button>
    ) : (
      []
    ),
  );

  return (
    <>
      <header class="page-header">
        <div>
          <h1 class="name">{machine.name}</h1>
          <p>
            <PresenceLabel presence={presence} />
            {machine.proxy_only && <span>proxy-only</span>}
            {machine.user && (
              <span class="name">
                account <code>{machine.user}</code>
              </span>
            )}
            {workspace.nodes.clustered.value && presence === "online" && (
              <span class="name">
                owner node <code>{machine.owner}</code>
              </span>
            )}
            {administers && !["", "default"].includes(machine.credential) && (
              <span class="name">
                credential <code>{machine.credential}</code>
              </span>
            )}
            {machine.max_attachments > 0 && <span>{machine.max_attachments} attached at most</span>}
          </p>
        </div>
        {menu.length > 0 && <Menu label="Machine actions">{menu}</Menu>}
      </header>
      {machine.pending_on && (
        <Pending workspace={workspace} change={`${pendingChange(machine)} ${machine.name}`} node={machine.pending_on} />
      )}
      {!usable && <ProblemAlert workspace={workspace} problem={action.problem} />}

      {usable && <SessionChooser workspace={workspace} machine={machine} opening={action} />}
      {presence === "online" && machine.proxy_only && (
        <div class="stack proxy-guide">
          <h2>Connect with ssh</h2>
          <p>
            OwlMux has no login here, so it shows no sessions. It only carries your own ssh connection, as ciphertext.
          </p>
          <ProxyGuide workspace={workspace} machine={machine} />
        </div>
      )}
      {presence === "offline" && (
        <Empty icon="machine" title="The relay is not connected">
          <p>
            Any sessions there are untouched. {machine.proxy_only ? "ssh can reach them" : "They appear here"} as soon
            as the relay connects again. On that host, this says why it has not:
          </p>
          <Copyable what="relay command" text="owlmux-relay status" />
        </Empty>
      )}
      {presence === "disabled" && (
        <Empty icon="machine" title="This Machine is disabled">
          <p>
            Nobody can reach it through OwlMux, and its sessions are untouched. {!manages && "An admin can enable it."}
          </p>
          {manages && (
            <button type="button" class="button primary" aria-disabled={action.busy} onClick={enable}>
              Enable
            </button>
          )}
        </Empty>
      )}
      {(presence === "pending" || presence === "verifying") && (
        <Empty icon="machine" title="Enrollment is not finished">
          <p>
            {manages
              ? "Finish it on that host. If the token is lost, used or expired, start again with a new one."
              : "An admin can finish it."}
          </p>
          {manages && (
            <button type="button" class="button" onClick={newToken}>
              Get a new token
            </button>
          )}
        </Empty>
      )}

      {Asking && (
        <Asking workspace={workspace} machine={machine} onEnrollment={onEnrollment} onClose={() => setAsking({})} />
      )}
    </>
  );
}

/** The list does not say which change is pending, but the state that it left does. */
function pendingChange({ state, enrolled }: Machine): string {
  if (state === "disabled") return "Disabling";
  return enrolled ? "A change to" : "Re-enrollment of";
}
