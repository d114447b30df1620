import { useState } from "preact/hooks";
import { asProblem } from "../api/http";

/** Runs a user's request one at a time, and keeps its progress and its error for display. */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");

  async function run(action: () => unknown) {
    if (busy) return;
    setBusy(true);
    setError("");
    try {
      await action();
    } catch (thrown) {
      setError(asProblem(thrown).message);
    } finally {
      setBusy(false);
    }
  }

  /** A submit handler. The action reads the form's trimmed fields by name. */
  const submit = (action: (field: (name: string) => string) => unknown) => (event: Event) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    void run(() => action((name) => String(form.get(name) ?? "").trim()));
  };

  return { busy, error, run, submit };
}
