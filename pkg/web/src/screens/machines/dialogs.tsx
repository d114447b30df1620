// What a Machine's menu opens.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Enrollment, Machine } from "../../api/http";
import type { Intent } from "../../api/manage";
import { ApiError } from "../../api/problem";
import { useCredentials } from "../../state/credentials";
import type { Workspace } from "../../state/workspace";
import { Copyable } from "../../ui/copyable";
import { Dialog } from "../../ui/dialog";
import { Field } from "../../ui/field";
import { CountField, Select } from "../../ui/inputs";
import type { FormField } from "../../ui/use-action";
import { Reading } from "../access/section";
import { ChangeDialog } from "../change-dialog";
import { credentialOption, LoginChoice, loginIn } from "./login-choice";
import { presenceOf } from "./presence";
import { ProxyGuide } from "./proxy-guide";

export interface MachineDialogProps {
  workspace: Workspace;
  machine: Machine;
  onEnrollment(enrollment: Enrollment): Promise<void>;
  onClose(): void;
}

interface ChangeProps extends MachineDialogProps {
  title: string;
  verb: string;
  /** It ends attachments, so it is worth a reason. */
  withdraws?: boolean;
  wide?: boolean;
  /** The Machine as it is now, if the usual sentence would not show this change. */
  now?: string;
  send(field: FormField, intent: Intent): Promise<unknown>;
  children: ComponentChildren;
}

function MachineChange({ workspace, machine, withdraws, now, send, onClose, ...dialog }: ChangeProps) {
  async function submit(field: FormField, intent: Intent) {
    await send(field, intent);
    await workspace.machines.refresh();
    if (!intent.left.aborted) onClose();
  }
  const standing = machine.enrolled
    ? `${machine.name} is still enrolled, and ${presenceOf(workspace, machine)}.`
    : `${machine.name} is listed, and not enrolled. To enroll it, get a new token.`;
  return (
    <ChangeDialog
      {...dialog}
      workspace={workspace}
      dangerous={withdraws}
      why={withdraws}
      outcome={{ source: workspace.machines, describe: () => now ?? standing }}
      onSubmit={submit}
      onClose={onClose}
    />
  );
}

export function Rename(props: MachineDialogProps) {
  const { workspace, machine } = props;
  const send = (field: FormField, intent: Intent) =>
    workspace.manage.changeMachine(machine.id, { name: field("name") }, intent);
  return (
    <MachineChange
      {...props}
      title={`Rename ${machine.name}`}
      verb="Rename"
      now={`it is called ${machine.name}.`}
      send={send}
    >
      <Field
        label="Name"
        name="name"
        required
        initial={machine.name}
        hint="Tabs, keys and links follow it. Scripts that use the old name do not."
      />
    </MachineChange>
  );
}

export function Limit(props: MachineDialogProps) {
  const { workspace, machine } = props;
  const send = (field: FormField, intent: Intent) =>
    workspace.manage.changeMachine(machine.id, { max_attachments: Number(field("max_attachments")) }, intent);
  const now = `its limit is ${machine.max_attachments || "the Deployment’s"}.`;
  return (
    <MachineChange {...props} title={`Attachment limit of ${machine.name}`} verb="Save" now={now} send={send}>
      <CountField
        label="Attachments at once"
        name="max_attachments"
        initial={machine.max_attachments}
        zero="The Deployment’s"
        hint="Tabs and ssh proxy connections, of everyone together. Those that are open stay open."
      />
    </MachineChange>
  );
}

export function Disable(props: MachineDialogProps) {
  const { workspace, machine } = props;
  const now = `${machine.name} is ${presenceOf(workspace, machine)}.`;
  const send = (_: FormField, intent: Intent) => workspace.manage.disableMachine(machine.id, intent);
  return (
    <MachineChange {...props} title={`Disable ${machine.name}?`} verb="Disable" withdraws now={now} send={send}>
      <p>Its tabs and ssh proxy connections end, and its relay is refused until you enable it. tmux keeps running.</p>
    </MachineChange>
  );
}

export function Remove(props: MachineDialogProps) {
  const { workspace, machine } = props;
  async function send(_: FormField, intent: Intent) {
    workspace.nodes.awaitConfirmation(
      `Removal of ${machine.name}`,
      await workspace.manage.removeMachine(machine.id, intent),
    );
  }
  return (
    <MachineChange {...props} title={`Remove ${machine.name}?`} verb="Remove" withdraws send={send}>
      <p>
        OwlMux forgets this Machine and locks out its relay. Its tabs and links end. tmux and its sessions keep running.
      </p>
    </MachineChange>
  );
}

/** Re-enrolls a Machine, or gives a new token to one that never finished. Either can change how OwlMux logs in. */
export function Enroll(props: MachineDialogProps) {
  const { workspace, machine, onEnrollment, onClose } = props;
  const [again] = useState(machine.enrolled);
  const [proxyOnly, setProxyOnly] = useState(machine.proxy_only);
  const mayChoose = workspace.may("administer");

  async function send(field: FormField, intent: Intent) {
    const login = mayChoose ? loginIn(field, machine) : {};
    const enrollment = await workspace.manage[again ? "reenrollMachine" : "reissueToken"](machine.id, login, intent);
    onClose();
    await onEnrollment(enrollment);
  }

  const title = again ? `Re-enroll ${machine.name}?` : `New token for ${machine.name}`;
  return (
    <MachineChange {...props} title={title} verb={again ? "Re-enroll" : "Continue"} withdraws={again} send={send}>
      <p>
        {again
          ? "Its relay is locked out and its tabs detach, until you enroll it with a new token. tmux keeps running."
          : "Any earlier token stops working."}
      </p>
      {mayChoose && (
        <details>
          <summary>Advanced</summary>
          <div class="stack">
            <LoginChoice workspace={workspace} machine={machine} onProxyOnly={setProxyOnly} />
            {!proxyOnly && !machine.user && (
              <Field label="Account" name="user" required hint="The Unix account whose tmux sessions you want." />
            )}
          </div>
        </details>
      )}
    </MachineChange>
  );
}

export function Rebind(props: MachineDialogProps) {
  const { workspace, machine } = props;
  const credentials = useCredentials(workspace);
  const others = credentials.value.value?.filter(({ name }) => name !== machine.credential);
  const [chosenId, choose] = useState<string | undefined>(undefined);
  const chosen = others?.find(({ id }) => id === chosenId) ?? others?.[0];

  async function send(_: FormField, intent: Intent) {
    if (!chosen) throw new ApiError("invalid", "Generate another SSH credential first.");
    await workspace.manage.rebindMachine(machine.id, chosen.id, intent);
  }

  const now = `${machine.name} uses ${machine.credential}.`;
  return (
    <MachineChange
      {...props}
      title={`Change the credential of ${machine.name}`}
      verb="Test and change"
      withdraws
      wide
      now={now}
      send={send}
    >
      <Reading workspace={workspace} source={credentials} what="SSH credentials" />
      {others?.length === 0 && (
        <div class="actions">
          <p class="progress">It uses {machine.credential}, and there is no other.</p>
          <button type="button" class="button small" onClick={() => workspace.showAccess("SSH credentials")}>
            Show SSH credentials
          </button>
        </div>
      )}
      {others && chosen && (
        <>
          <Select
            label="SSH credential"
            name="credential"
            options={others.map(credentialOption)}
            initial={chosen.id}
            onChange={choose}
            hint={`It uses ${machine.credential} now.`}
          />
          <p>
            First add this line to <code>~{machine.user}/.ssh/authorized_keys</code>:
          </p>
          <Copyable what="key line" text={chosen.authorized_key} />
          <p class="note">
            Nothing changes unless a login with it succeeds. Open tabs then detach, and can reattach at once. Delete the
            old line afterwards.
          </p>
        </>
      )}
    </MachineChange>
  );
}

export function ConnectWithSSH({ workspace, machine, onClose }: MachineDialogProps) {
  return (
    <Dialog title={`Connect to ${machine.name} with ssh`} wide onClose={onClose}>
      <div class="stack">
        <ProxyGuide workspace={workspace} machine={machine} />
        <div class="actions">
          <button type="button" class="button" onClick={onClose}>
            Close
          </button>
        </div>
      </div>
    </Dialog>
  );
}
