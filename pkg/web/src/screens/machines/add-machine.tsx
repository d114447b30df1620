import type { Client, Enrollment } from "../../api/http";
import { FormDialog } from "../../ui/dialog";
import { Field } from "../../ui/field";

interface Props {
  client: Client;
  onAdded(enrollment: Enrollment): Promise<void>;
  onClose(): void;
}

export function AddMachine({ client, onAdded, onClose }: Props) {
  async function add(field: (name: string) => string) {
    const enrollment = await client.addMachine({
      name: field("name"),
      user: field("user"),
      tmux_socket: field("tmux_socket") || undefined,
      tmux: field("tmux") || undefined,
    });
    await onAdded(enrollment);
  }

  return (
    <FormDialog title="Add Machine" verb="Continue" onSubmit={add} onClose={onClose}>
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
        required
        placeholder="ada"
        hint="The Unix account whose tmux sessions you want."
      />
      <details>
        <summary>Advanced</summary>
        <div class="stack">
          <Field
            label="tmux socket"
            name="tmux_socket"
            hint="A path, as for tmux -S. Leave it empty for the default socket."
          />
          <Field label="tmux path" name="tmux" hint="The program to run. Leave it empty to have it found." />
        </div>
      </details>
    </FormDialog>
  );
}
