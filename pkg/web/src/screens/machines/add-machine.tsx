import { useRef, useState } from "preact/hooks";
import type { Enrollment, Machine } from "../../api/http";
import type { Intent } from "../../api/manage";
import type { Workspace } from "../../state/workspace";
import { Field } from "../../ui/field";
import type { FormField } from "../../ui/use-action";
import { ChangeDialog } from "../change-dialog";
import { LoginChoice, loginIn } from "./login-choice";

interface Props {
  workspace: Workspace;
  onAdded(enrollment: Enrollment): Promise<void>;
  onClose(): void;
}

export function AddMachine({ workspace, onAdded, onClose }: Props) {
  const submitted = useRef("");
  const [proxyOnly, setProxyOnly] = useState(false);

  async function add(field: FormField, intent: Intent) {
    submitted.current = field("name");
    const machine = {
      name: field("name"),
      ...loginIn(field),
      tmux_socket: field("tmux_socket") || undefined,
      tmux: field("tmux") || undefined,
    };
    await onAdded(await workspace.manage.addMachine(machine, intent));
  }

  function describe(machines: Machine[]) {
    const name = submitted.current;
    const machine = machines.find((listed) => listed.name === name);
    if (!machine) return `${name} is not listed.`;
    return machine.state === "pending" ? `${name} is listed. Open it to get a new token.` : `${name} is listed.`;
  }

  return (
    <ChangeDialog
      workspace={workspace}
      title="Add Machine"
      verb="Continue"
      outcome={{ source: workspace.machines, describe }}
      onSubmit={add}
      onClose={onClose}
    >
      <Field
        label="Name"
        name="name"
        required
        placeholder="build-box"
        hint="What to call it here and on the command line."
      />
      <Field
        label="Account"
        name="user"
        required={!proxyOnly}
        placeholder="ada"
        hint={
          proxyOnly ? "Optional: each person logs in as they choose." : "The Unix account whose tmux sessions you want."
        }
      />
      <details>
        <summary>Advanced</summary>
        <div class="stack">
          {!proxyOnly && (
            <>
              <Field
                label="tmux socket"
                name="tmux_socket"
                hint="A path, as for tmux -S. Leave it empty for the default socket."
              />
              <Field label="tmux path" name="tmux" hint="The program to run. Leave it empty to have it found." />
            </>
          )}
          <LoginChoice workspace={workspace} onProxyOnly={setProxyOnly} />
        </div>
      </details>
    </ChangeDialog>
  );
}
