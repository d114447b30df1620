import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { asProblem, isAmbiguous, type Problem } from "../api/problem";
import { showToast } from "../state/toast";

/** Reads a form's trimmed fields by name. */
export type FormField = (name: string) => string;

export function fieldsOf(form: HTMLFormElement): FormField {
  const data = new FormData(form);
  return (name) => String(data.get(name) ?? "").trim();
}

export type Action = ReturnType<typeof useAction>;

/**
 * Runs a user's request one at a time, and keeps its progress and its problem for display.
 * The request gets a signal that aborts when the user leaves, after which it must start no new attempt.
 */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem | undefined>(undefined);
  const mounted = useMemo(() => new AbortController(), []);
  useLayoutEffect(() => () => mounted.abort(), [mounted]);

  async function run(action: (left: AbortSignal) => unknown) {
    if (busy) return;
    setBusy(true);
    setProblem(undefined);
    try {
      await action(mounted.signal);
    } catch (thrown) {
      const failure = asProblem(thrown);
      setProblem(failure);
      // Whoever has moved on must still hear that it may have happened.
      if (mounted.signal.aborted && isAmbiguous(failure)) showToast(failure.message);
    } finally {
      setBusy(false);
    }
  }

  const submit = (action: (field: FormField, left: AbortSignal) => unknown) => (event: Event) => {
    event.preventDefault();
    const field = fieldsOf(event.currentTarget as HTMLFormElement);
    void run((left) => action(field, left));
  };

  return { busy, problem, run, submit, dismiss: () => setProblem(undefined) };
}
