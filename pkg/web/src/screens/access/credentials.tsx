import { useState } from "preact/hooks";
import type { Credential, Intent } from "../../api/manage";
import { useCredentials } from "../../state/credentials";
import type { Workspace } from "../../state/workspace";
import { Copyable } from "../../ui/copyable";
import { CloseRow, Dialog } from "../../ui/dialog";
import { Field } from "../../ui/field";
import { count } from "../../ui/format";
import { Icon } from "../../ui/icons";
import { Check } from "../../ui/inputs";
import type { FormField } from "../../ui/use-action";
import { ChangeDialog } from "../change-dialog";
import { Rotation } from "./rotation";
import { Item, ItemMenu, Listing, Section } from "./section";
import { describeDate } from "./words";

type Choice =
  "Show key line" | "Rename" | "Make default" | "Reset the default" | "Rotate" | "Continue rotation" | "Retire";

export function Credentials({ workspace }: { workspace: Workspace }) {
  const credentials = useCredentials(workspace);
  const [asking, setAsking] = useState<{ about: Choice | "Generate"; credential?: Credential } | undefined>(undefined);
  const close = () => setAsking(undefined);
  const { about, credential } = asking ?? {};
  const change = about && changeFor(workspace, about, credential);

  async function submit(field: FormField, intent: Intent) {
    const made = await change?.send(field, intent);
    await credentials.refresh();
    if (intent.left.aborted) return;
    if (about === "Rotate") setAsking({ about: "Continue rotation", credential });
    else if (made && made.id !== credential?.id) setAsking({ about: "Show key line", credential: made });
    else close();
  }

  return (
    <Section
      title="SSH credentials"
      about="The keys that OwlMux logs in to Machines with. They are generated here, and never leave."
      actions={
        <button type="button" class="button primary" onClick={() => setAsking({ about: "Generate" })}>
          <Icon name="plus" />
          Generate
        </button>
      }
    >
      <Listing
        workspace={workspace}
        source={credentials}
        what="SSH credentials"
        text={({ name, fingerprint }) => `${name} ${fingerprint}`}
        empty={null}
      >
        {(listed) => (
          <CredentialItem
            key={listed.id}
            credential={listed}
            onChoose={(choice) => setAsking({ about: choice, credential: listed })}
          />
        )}
      </Listing>
      {change && (
        <ChangeDialog
          workspace={workspace}
          title={change.title}
          verb={change.verb}
          dangerous={about === "Retire"}
          why={about === "Retire" || about === "Rotate"}
          outcome={{ source: credentials, describe: describeAll }}
          onSubmit={submit}
          onClose={close}
        >
          {change.body}
        </ChangeDialog>
      )}
      {about === "Show key line" && credential && <KeyLine credential={credential} onClose={close} />}
      {about === "Continue rotation" && credential && (
        <Rotation workspace={workspace} credentials={credentials} old={credential} onClose={close} />
      )}
    </Section>
  );
}

function describeAll(all: Credential[]): string {
  return `the credentials are ${all.map(({ name, default: isDefault }) => (isDefault ? `${name} (the default)` : name)).join(", ")}.`;
}

function changeFor({ manage }: Workspace, about: Choice | "Generate", credential: Credential | undefined) {
  const { id = "", name } = credential ?? {};
  const changes = {
    Generate: {
      title: "Generate an SSH credential",
      verb: "Generate",
      body: (
        <>
          <Field
            label="Name"
            name="name"
            required
            placeholder="production"
            hint="Machines that share a credential share its authorized_keys line."
          />
          <Check name="default" label="Make it the default" hint="New Machines get the default." />
        </>
      ),
      send: (field: FormField, intent: Intent) =>
        manage.generateCredential({ name: field("name"), default: !!field("default") }, intent),
    },
    Rename: {
      title: `Rename ${name}`,
      verb: "Rename",
      body: <Field label="Name" name="name" required initial={name} hint="Nothing changes on the Machines." />,
      send: (field: FormField, intent: Intent) => manage.changeCredential(id, { name: field("name") }, intent),
    },
    "Make default": {
      title: `Make ${name} the default?`,
      verb: "Make default",
      body: <p>New Machines get it. Those that you have keep theirs.</p>,
      send: (_: FormField, intent: Intent) => manage.changeCredential(id, { default: true }, intent),
    },
    "Reset the default": {
      title: "Reset the default?",
      verb: "Reset",
      body: (
        <p>
          A new credential is generated, and new Machines get it. Those that use {name} keep it; to move them too,
          rotate it instead.
        </p>
      ),
      send: (_: FormField, intent: Intent) => manage.generateCredential({ default: true }, intent),
    },
    Rotate: {
      title: `Rotate ${name}?`,
      verb: "Start",
      body: (
        <p>
          A replacement is generated. You then authorize it on each Machine, move them to it, and retire {name}. You can
          stop, and continue later.
        </p>
      ),
      send: (_: FormField, intent: Intent) => manage.rotateCredential(id, intent),
    },
    Retire: {
      title: `Retire ${name}?`,
      verb: "Retire",
      body: (
        <p>
          Its private key is deleted for good. No Machine uses it, so delete its line from any authorized_keys that
          still has it.
        </p>
      ),
      send: async (_: FormField, intent: Intent) => void (await manage.retireCredential(id, intent)),
    },
  };
  return about in changes ? changes[about as keyof typeof changes] : undefined;
}

function CredentialItem({ credential, onChoose }: { credential: Credential; onChoose(choice: Choice): void }) {
  const { name, default: isDefault, machines, replaced_by: replacement } = credential;
  const choices: (Choice | false)[] = [
    "Show key line",
    "Rename",
    isDefault ? "Reset the default" : !replacement && "Make default",
    replacement ? "Continue rotation" : "Rotate",
    !isDefault && machines === 0 && "Retire",
  ];
  return (
    <Item
      name={name}
      badges={[isDefault && "default"]}
      state={replacement ? { tone: "waiting", label: `being replaced by ${replacement}` } : undefined}
      facts={[
        machines > 0 ? count(machines, "Machine") : "unused",
        `made ${describeDate(credential.created_at)}`,
        <code key="fingerprint">{credential.fingerprint}</code>,
      ]}
    >
      <ItemMenu name={name} choices={choices} destructive="Retire" onChoose={onChoose} />
    </Item>
  );
}

function KeyLine({ credential, onClose }: { credential: Credential; onClose(): void }) {
  return (
    <Dialog title={`The key line of ${credential.name}`} wide onClose={onClose}>
      <div class="stack">
        <p>
          A Machine that is to use it needs this line in its account’s <code>~/.ssh/authorized_keys</code>. It is no
          secret.
        </p>
        <Copyable what="key line" text={credential.authorized_key} />
        <CloseRow label="Done" primary onClose={onClose} />
      </div>
    </Dialog>
  );
}
