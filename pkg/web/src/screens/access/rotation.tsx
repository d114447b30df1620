import { useState } from "preact/hooks";
import { hasSessions } from "../../api/http";
import type { Credential } from "../../api/manage";
import { asProblem } from "../../api/problem";
import type { Polled } from "../../state/polled";
import type { Workspace } from "../../state/workspace";
import { Copyable } from "../../ui/copyable";
import { Dialog } from "../../ui/dialog";
import { Message } from "../../ui/feedback";
import { count } from "../../ui/format";
import { Spinner } from "../../ui/icons";
import { useAction } from "../../ui/use-action";
import { useNarrowing } from "../../ui/use-narrowing";
import { PresenceLabel, presenceOf } from "../machines/presence";
import { ProblemAlert } from "../problem";

// A browser opens six connections to a server, and a proof can hold one for 20 s.
const PROOFS_AT_ONCE = 3;

interface Props {
  workspace: Workspace;
  credentials: Polled<Credential[]>;
  old: Credential;
  onClose(): void;
}

/** Moves Machines to a credential's replacement. How far it has come is read from the lists, so it can be left and resumed. */
export function Rotation({ workspace, credentials, old, onClose }: Props) {
  const { busy, problem, run } = useAction();
  const [refusals, setRefusals] = useState<Record<string, string>>({});
  const all = credentials.value.value;
  const now = all?.find(({ id }) => id === old.id);
  const replacement = all?.find(({ name }) => name === now?.replaced_by);
  const remaining = (workspace.machines.value.value ?? []).filter(({ credential }) => credential === now?.name);
  const { filter, shown, rest } = useNarrowing(remaining, "Machines", ({ name }) => name);

  async function move(to: Credential, left: AbortSignal) {
    setRefusals({});
    const queue = remaining.values();
    const work = async () => {
      for (const { id, name } of queue) {
        if (left.aborted) return;
        try {
          workspace.nodes.awaitConfirmation(
            `A change to ${name}`,
            await workspace.manage.rebindMachine(id, to.id, { left, reason: `Rotating ${old.name}` }),
          );
        } catch (error) {
          setRefusals((others) => ({ ...others, [id]: asProblem(error).message }));
        }
      }
    };
    await Promise.all(Array.from({ length: PROOFS_AT_ONCE }, work));
    await Promise.all([workspace.machines.refresh(), credentials.refresh()]);
  }

  async function retire(left: AbortSignal) {
    await workspace.manage.retireCredential(old.id, { left });
    await credentials.refresh();
    onClose();
  }

  const next =
    remaining.length > 0
      ? {
          label: Object.keys(refusals).length > 0 && !busy ? "Try again" : `Move ${count(remaining.length, "Machine")}`,
          act: (left: AbortSignal) => replacement && move(replacement, left),
        }
      : { label: `Retire ${old.name}`, act: retire };

  return (
    <Dialog title={`Rotating ${old.name}`} wide onClose={onClose}>
      {replacement ? (
        <ol class="steps">
          <li>
            <h3>Authorize {replacement.name} on each Machine</h3>
            <Copyable what="key line" text={replacement.authorized_key} />
            <p>
              Add this line to the account’s <code>~/.ssh/authorized_keys</code>. The server’s own <code>--local</code>{" "}
              Machine needs none.
            </p>
          </li>
          <li>
            <h3>Move the Machines</h3>
            <p role="status">
              {remaining.length > 0
                ? `${remaining.length} left. Each moves only after a login with the new key. Its tabs then detach, and can reattach at once.`
                : `No Machine uses ${old.name} any more.`}
            </p>
            {filter}
            <ul class="rotating">
              {shown.map((machine) => (
                <li key={machine.id}>
                  <strong class="name">{machine.name}</strong>
                  <PresenceLabel presence={presenceOf(workspace, machine)} />
                  {refusals[machine.id] && <Message text={refusals[machine.id] ?? ""} />}
                </li>
              ))}
            </ul>
            {rest}
            {!remaining.every(hasSessions) && (
              <p>
                One that is not online can also be re-enrolled, or get a new token, with {replacement.name}: see
                Advanced there.
              </p>
            )}
          </li>
          <li>
            <h3>Delete the old line from each host, and retire {old.name}</h3>
            {remaining.length === 0 && <Copyable what="old key line" text={old.authorized_key} />}
          </li>
        </ol>
      ) : (
        <p>{old.name} is not being rotated.</p>
      )}
      <div class="stack">
        <ProblemAlert workspace={workspace} problem={problem ?? credentials.problem.value} />
        <div class="actions">
          <button type="button" class="button" onClick={onClose}>
            Close
          </button>
          {replacement && (
            <button type="button" class="button primary" aria-disabled={busy} onClick={() => run(next.act)}>
              {busy && <Spinner />}
              <span class="name">{next.label}</span>
            </button>
          )}
        </div>
      </div>
    </Dialog>
  );
}
