// How a problem is shown, wherever it arises.
import type { ComponentChildren } from "preact";
import { isAmbiguous, type Problem } from "../api/problem";
import type { Workspace } from "../state/workspace";
import { Alert } from "../ui/feedback";
import { useAction } from "../ui/use-action";

/** These sound alike, yet each needs a different next step. */
export const HEADINGS: Record<string, string | undefined> = {
  temporarily_unavailable: "Temporarily unavailable",
  owner_unreachable: "Owner node unreachable",
  operation_ambiguous: "Outcome unknown",
  forbidden: "Not allowed",
  rate_limited: "Too many attempts",
  limit_reached: "Limit reached",
};

interface Props {
  workspace: Workspace;
  problem: Problem | undefined;
  children?: ComponentChildren;
}

/** Shows nothing without a problem. Children are further actions. */
export function ProblemAlert({ workspace, problem, children }: Props) {
  if (!problem) return null;
  return (
    <Alert heading={HEADINGS[problem.code]} message={problem.message} caution={isAmbiguous(problem)}>
      <OwnerLink workspace={workspace} problem={problem} />
      {children}
    </Alert>
  );
}

/** Leads to the Nodes page, if the problem lies with a node. */
export function OwnerLink({ workspace, problem }: { workspace: Workspace; problem: Problem }) {
  if (problem.code !== "owner_unreachable" || !workspace.may("observe")) return null;
  return (
    <button type="button" class="button small" onClick={() => workspace.showNodes()}>
      Show nodes
    </button>
  );
}

/** Reads again at once, without waiting for the next poll. */
export function ReadAgain({ source, children }: { source: { refresh(): Promise<void> }; children: string }) {
  const { busy, run } = useAction();
  return (
    <button type="button" class="button small" aria-disabled={busy} onClick={() => run(() => source.refresh())}>
      {children}
    </button>
  );
}
