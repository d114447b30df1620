import type { ComponentChildren } from "preact";
import type { Polled } from "../state/polled";
import { Alert, Loading } from "../ui/feedback";
import { Owl } from "../ui/icons";
import { HEADINGS, ReadAgain } from "./problem";

/** The frame of every screen that comes before a workspace. */
export function Entrance({ footer, children }: { footer?: string; children: ComponentChildren }) {
  return (
    <main class="sign-in">
      <header>
        <Owl />
        <h1>OwlMux</h1>
        <p>Your tmux sessions, wherever you are.</p>
      </header>
      {children}
      {footer && <footer>{footer}</footer>}
    </main>
  );
}

interface WaitingProps {
  attempts: Polled<unknown>;
  doing: string;
  footer: string;
  /** Further actions. */
  children?: ComponentChildren;
}

/** Next to nothing while the server is asked, and why it is still being asked once that has failed. */
export function Waiting({ attempts, doing, footer, children }: WaitingProps) {
  const problem = attempts.problem.value;
  if (!problem) {
    return (
      <main class="sign-in waiting">
        <Loading>{doing}</Loading>
      </main>
    );
  }
  return (
    <Entrance footer={footer}>
      <Alert heading={HEADINGS[problem.code]} message={problem.message}>
        <ReadAgain source={attempts}>Retry</ReadAgain>
        {children}
      </Alert>
    </Entrance>
  );
}
