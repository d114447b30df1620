import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Intent } from "../api/manage";
import { isAmbiguous } from "../api/problem";
import type { Polled } from "../state/polled";
import type { Workspace } from "../state/workspace";
import { Dialog } from "../ui/dialog";
import { Field } from "../ui/field";
import { Spinner } from "../ui/icons";
import { type FormField, useAction } from "../ui/use-action";
import { ProblemAlert } from "./problem";

const MAX_REASON = 500;

/** Where the change would show, and how to put what is there into a sentence. */
interface Outcome<T> {
  source: Polled<T>;
  describe(value: T): string;
}

interface Props<T> {
  workspace: Workspace;
  title: string;
  verb: string;
  dangerous?: boolean;
  wide?: boolean;
  /** Asks for a reason, which the audit keeps. */
  why?: boolean;
  outcome: Outcome<T>;
  onSubmit(field: FormField, intent: Intent): Promise<void>;
  onClose(): void;
  children: ComponentChildren;
}

/**
 * Asks before it changes something, and stays open to show a failure.
 * If the change may have happened, the form gives way to the current state, so that no stray Enter repeats it.
 */
export function ChangeDialog<T>(props: Props<T>) {
  const { workspace, title, verb, dangerous, wide, why, outcome, onSubmit, onClose, children } = props;
  const { busy, problem, submit } = useAction();
  const ambiguous = isAmbiguous(problem);
  return (
    <Dialog title={title} wide={wide} onClose={onClose}>
      <form class="stack" onSubmit={submit((field, left) => onSubmit(field, { left, reason: field("reason") }))}>
        {!ambiguous && children}
        {!ambiguous && why && <ReasonField />}
        <ProblemAlert workspace={workspace} problem={problem} />
        {ambiguous && <CurrentState {...outcome} />}
        <div class="actions">
          {/* In a field, the Enter that opened the dialog could repeat and confirm it. */}
          <button type="button" class="button" autofocus={dangerous} onClick={onClose}>
            {ambiguous ? "Close" : "Cancel"}
          </button>
          {!ambiguous && (
            <button type="submit" class={dangerous ? "button danger" : "button primary"} aria-disabled={busy}>
              {busy && <Spinner />}
              {verb}
            </button>
          )}
        </div>
      </form>
    </Dialog>
  );
}

export function ReasonField() {
  return <Field label="Reason" name="reason" maxLength={MAX_REASON} hint="Optional. The audit keeps it." />;
}

function CurrentState<T>({ source, describe }: Outcome<T>) {
  const [fresh, setFresh] = useState(false);
  useLayoutEffect(() => {
    void source.refresh().then(() => setFresh(true));
  }, [source]);
  const value = fresh && !source.problem.value ? source.value.value : undefined;
  return value === undefined ? (
    <p class="progress" role="status">
      <Spinner />
      Reading the current state…
    </p>
  ) : (
    <p class="message" role="status">
      <strong>Now:</strong> {describe(value)}
    </p>
  );
}
