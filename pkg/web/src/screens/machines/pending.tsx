import type { PendingChange } from "../../state/nodes";
import type { Workspace } from "../../state/workspace";
import { Alert } from "../../ui/feedback";

export function describePending(node: string): string {
  return `The change is stored, but the owner node \`${node}\` could not be reached. Open tabs may work until it confirms or its lease ends.`;
}

/** A withdrawal of access that a node has not confirmed. */
export function Pending({
  workspace,
  change,
  node,
  onDismiss,
}: PendingChange & { workspace: Workspace; onDismiss?(): void }) {
  return (
    <Alert caution heading={`${change} is pending`} message={describePending(node)}>
      {workspace.may("observe") ? (
        <button type="button" class="button small" onClick={() => workspace.showNodes()}>
          Show nodes
        </button>
      ) : (
        onDismiss && (
          <button type="button" class="button small" onClick={onDismiss}>
            Dismiss
          </button>
        )
      )}
    </Alert>
  );
}

/** Those that this page made. They leave by themselves if the user may read the nodes. */
export function PendingChanges({ workspace }: { workspace: Workspace }) {
  const { nodes } = workspace;
  return (
    <>
      {nodes.pending.value.map((pending) => (
        <Pending key={pending} workspace={workspace} {...pending} onDismiss={() => nodes.forget([pending])} />
      ))}
    </>
  );
}
