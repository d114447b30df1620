import type { Workspace } from "../../state/workspace";
import { Alert } from "../../ui/feedback";

interface Props {
  workspace: Workspace;
  machine: string;
  node: string;
  change: "Removal" | "Re-enrollment";
}

export function describePending(node: string): string {
  return `The change is stored, but the owner node \`${node}\` could not be reached. Open tabs may work until it confirms or its lease ends.`;
}

/** A withdrawal of access that the Machine's owner has not confirmed. */
export function Pending({ workspace, machine, node, change }: Props) {
  return (
    <Alert caution heading={`${change} of ${machine} is pending`} message={describePending(node)}>
      <button type="button" class="button small" onClick={() => workspace.showNodes()}>
        Show nodes
      </button>
    </Alert>
  );
}
