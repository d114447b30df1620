import { useRef, useState } from "preact/hooks";
import { changedFields, type Intent, type Key, type KeyChange, type KeyRole } from "../../api/manage";
import { ApiError } from "../../api/problem";
import type { Polled } from "../../state/polled";
import type { Workspace } from "../../state/workspace";
import { Field } from "../../ui/field";
import { Check, CountField, DurationField, type Options, Select, secondsIn } from "../../ui/inputs";
import type { FormField } from "../../ui/use-action";
import { useNarrowing } from "../../ui/use-narrowing";
import { ChangeDialog } from "../change-dialog";
import { describeDate, describeScope } from "./words";

const ROLES: [KeyRole, string, string][] = [
  ["viewer", "Viewer", "Reads screens and history, and cannot type."],
  ["operator", "Operator", "Also types, starts sessions, moves files and shares links: a full shell."],
  ["admin", "Admin", "Also manages its Machines and reads their audit. With all Machines, it manages everything here."],
];

const DAY = 86_400;
const LIFETIMES: Options = [
  ["0", "Never"],
  [`${3_600}`, "In 1 hour"],
  [`${DAY}`, "In 1 day"],
  ...[7, 30, 90, 365].map((days) => [`${days * DAY}`, `In ${days} days`] as const),
];

interface Props {
  workspace: Workspace;
  keys: Polled<Key[]>;
  /** Without one, the form adds a key. */
  edited?: Key;
  onSave(change: KeyChange, intent: Intent): Promise<void>;
  onClose(): void;
}

export function KeyForm({ workspace, keys, edited, onSave, onClose }: Props) {
  const [some, setSome] = useState(!!edited?.machines);
  const machines = workspace.machines.value.value ?? [];
  // By id, so that a rename while the form is open cannot move the choice to another Machine.
  const [before] = useState(() => {
    const names = new Set(edited?.machines);
    return machines.filter(({ name }) => names.has(name)).map(({ id }) => id);
  });
  const [chosen, setChosen] = useState(new Set(before));
  const submitted = useRef("");

  async function save(field: FormField, intent: Intent) {
    const scope = some ? [...chosen].sort() : undefined;
    const wanted: KeyChange = {
      name: field("name"),
      role: field("role") as KeyRole,
      proxy: !!field("proxy"),
      machines: scope,
      all_machines: !some || undefined,
      expires_in: field("expires_in") ? Number(field("expires_in")) : undefined,
      max_attachments: Number(field("max_attachments")),
      idle_timeout: secondsIn(field, "idle_timeout"),
      max_duration: secondsIn(field, "max_duration"),
    };
    const was = edited && {
      ...edited,
      machines: edited.machines ? before.toSorted() : undefined,
      all_machines: !edited.machines || undefined,
    };
    const change = was ? changedFields<KeyChange>(was, wanted) : wanted;
    if (change.machines?.length === 0) throw new ApiError("invalid", "Choose at least one Machine, or all of them.");
    if (edited && (change.role || change.machines || change.all_machines)) await requireAsShown(edited);
    submitted.current = field("name");
    if (Object.values(change).some((value) => value !== undefined)) await onSave(change, intent);
    else onClose();
  }

  /** A role is given for the Machines shown, and their list is sent whole, so a stale form could widen the key. */
  async function requireAsShown(shown: Key) {
    const now = (await workspace.manage.keys()).find(({ id }) => id === shown.id) ?? shown;
    const standing = (key: Key) => JSON.stringify([key.role, key.machines]);
    if (standing(now) === standing(shown) && before.length === (shown.machines?.length ?? 0)) return;
    await Promise.all([keys.refresh(), workspace.machines.refresh()]);
    throw new ApiError(
      "conflict",
      `Nothing was saved, because this form is out of date: ${now.name} is now ${now.role} of ${describeScope(now.machines)}. Cancel, and edit it again.`,
    );
  }

  const kept: Options = edited ? [["", edited.expires_at ? describeDate(edited.expires_at) : "Never"]] : [];
  const lifetimes = [...kept, ...LIFETIMES.slice(edited && !edited.expires_at ? 1 : 0)];
  return (
    <ChangeDialog
      workspace={workspace}
      title={edited ? `Edit ${edited.name}` : "Add key"}
      verb={edited ? "Save" : "Add"}
      why={!!edited}
      outcome={{ source: keys, describe: (all) => describeKey(all, submitted.current, !edited) }}
      onSubmit={save}
      onClose={onClose}
    >
      <Field
        label="Name"
        name="name"
        required
        initial={edited?.name}
        placeholder="ada"
        hint="Whose it is. Others see it in tabs and in the audit."
      />
      <fieldset>
        <legend>Role</legend>
        {ROLES.map(([role, label, hint]) => (
          <Check
            key={role}
            name="role"
            value={role}
            label={label}
            hint={hint}
            initial={role === (edited?.role ?? "viewer")}
          />
        ))}
      </fieldset>
      <fieldset>
        <legend>Machines</legend>
        <Check
          name="scope"
          value="all"
          label="All, and any added later"
          initial={!edited?.machines}
          onChange={() => setSome(false)}
        />
        <Check
          name="scope"
          value="some"
          label="Only some"
          initial={!!edited?.machines}
          onChange={() => setSome(true)}
        />
        {some && <MachinePicker machines={machines} chosen={chosen} onChange={setChosen} />}
      </fieldset>
      <Select label="Expires" name="expires_in" options={lifetimes} />
      <details
        open={!!edited && (edited.proxy || edited.max_attachments + edited.idle_timeout + edited.max_duration > 0)}
      >
        <summary>Advanced</summary>
        <div class="stack">
          <Check
            name="proxy"
            label="May use the ssh proxy"
            hint="Reaches sshd on its Machines with the holder’s own SSH key, whatever the role."
            initial={edited?.proxy}
          />
          <CountField
            label="Attachments at once"
            name="max_attachments"
            initial={edited?.max_attachments ?? 0}
            zero={INHERITED}
          />
          <DurationField
            label="Idle timeout"
            name="idle_timeout"
            initial={edited?.idle_timeout ?? 0}
            usualUnit="minutes"
            zero={INHERITED}
          />
          <DurationField
            label="Longest attachment"
            name="max_duration"
            initial={edited?.max_duration ?? 0}
            usualUnit="hours"
            zero={INHERITED}
          />
        </div>
      </details>
      {edited && (
        <p class="note">
          Taking away a role, a Machine or the proxy ends the tabs, links and connections that relied on it.
        </p>
      )}
    </ChangeDialog>
  );
}

const INHERITED = "The Deployment’s";

interface PickerProps {
  machines: { id: string; name: string }[];
  chosen: Set<string>;
  onChange(chosen: Set<string>): void;
}

function MachinePicker({ machines, chosen, onChange }: PickerProps) {
  const isChosen = ({ id }: { id: string }) => chosen.has(id);
  const { filter, shown, rest } = useNarrowing(machines, "Machines", ({ name }) => name, isChosen);
  const choose = (id: string, on: boolean) =>
    onChange(new Set(on ? [...chosen, id] : [...chosen].filter((other) => other !== id)));
  return (
    <div class="picker">
      {filter}
      <div class="picker-list">
        {shown.map((machine) => (
          <Check
            key={machine.id}
            name="machine"
            label={machine.name}
            initial={isChosen(machine)}
            onChange={(on) => choose(machine.id, on)}
          />
        ))}
        {rest}
      </div>
      <p class="note">
        {chosen.size} of {machines.length} chosen
      </p>
    </div>
  );
}

/** For a change whose answer was lost, which may have held a secret. */
export function describeKey(keys: Key[], name: string, secretLost: boolean): string {
  const key = keys.find((listed) => listed.name === name);
  if (!key) return `${name} is not listed.`;
  const standing = `${name} is ${key.state}, as ${key.role} of ${describeScope(key.machines)}.`;
  return secretLost ? `${standing} Replace it to get a secret that works.` : standing;
}
