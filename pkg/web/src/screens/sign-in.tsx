import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { resuming, signIn, signOut, signOutReason } from "../state/auth";
import { Alert } from "../ui/feedback";
import { Field } from "../ui/field";
import { Toggle } from "../ui/toggle";
import { useAction } from "../ui/use-action";
import { Entrance, Waiting } from "./entrance";
import { HEADINGS } from "./problem";

export function SignIn() {
  const attempts = resuming.value;
  if (!attempts) return <KeyForm />;
  return (
    <Waiting attempts={attempts} doing="Signing in…" footer="This device stays signed in, and keeps trying.">
      <button type="button" class="button small" onClick={signOut}>
        Sign out
      </button>
    </Waiting>
  );
}

function KeyForm() {
  const { busy, problem, submit } = useAction();
  const [remember, setRemember] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  // Selected, a wrong key is replaced by the next paste.
  useLayoutEffect(() => {
    const input = form.current?.querySelector("input");
    input?.focus();
    input?.select();
  }, [problem]);

  const footer = remember
    ? "It stays signed in for 30 days. The key is not stored."
    : "The key is kept only in this page’s memory.";
  return (
    <Entrance footer={footer}>
      <form ref={form} class="card stack" onSubmit={submit((field) => signIn(field("key"), remember))}>
        <Field
          label="API key"
          name="key"
          secret
          required
          hint={
            <>
              It is in the <code>api-key</code> file whose path the server prints when it starts, unless you set{" "}
              <code>OWLMUX_API_KEY</code>. In a team, ask an admin for your own.
            </>
          }
        />
        <Toggle label="Remember this device" on={remember} onChange={setRemember} />
        <Alert heading={problem && HEADINGS[problem.code]} message={problem?.message ?? signOutReason.value} />
        <button type="submit" class="button primary large" aria-disabled={busy}>
          Sign in
        </button>
      </form>
    </Entrance>
  );
}
