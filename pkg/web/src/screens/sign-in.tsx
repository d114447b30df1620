import { useLayoutEffect, useRef } from "preact/hooks";
import { signIn, signOutReason } from "../state/auth";
import { Alert } from "../ui/feedback";
import { Field } from "../ui/field";
import { Owl } from "../ui/icons";
import { useAction } from "../ui/use-action";
import { HEADINGS } from "./problem";

export function SignIn() {
  const { busy, problem, submit } = useAction();
  const form = useRef<HTMLFormElement>(null);
  // Selected, a wrong key is replaced by the next paste.
  useLayoutEffect(() => {
    const input = form.current?.querySelector("input");
    input?.focus();
    input?.select();
  }, [problem]);

  return (
    <main class="sign-in">
      <header>
        <Owl />
        <h1>OwlMux</h1>
        <p>Your tmux sessions, wherever you are.</p>
      </header>
      <form ref={form} class="card stack" onSubmit={submit((field) => signIn(field("key")))}>
        <Field
          label="API key"
          name="key"
          secret
          required
          hint={
            <>
              It is in the <code>api-key</code> file whose path the server prints when it starts, unless you set{" "}
              <code>OWLMUX_API_KEY</code>.
            </>
          }
        />
        <Alert heading={problem && HEADINGS[problem.code]} message={problem?.message ?? signOutReason.value} />
        <button type="submit" class="button primary large" aria-disabled={busy}>
          Sign in
        </button>
      </form>
      <footer>The key is kept only in this page’s memory.</footer>
    </main>
  );
}
