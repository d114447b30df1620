import { useLayoutEffect } from "preact/hooks";
import type { ClusterNode, NodeOrder } from "../../api/http";
import type { Intent } from "../../api/manage";
import type { Workspace } from "../../state/workspace";
import { Alert } from "../../ui/feedback";
import { count } from "../../ui/format";
import { ChangeDialog } from "../change-dialog";

export const VERBS: Record<NodeOrder, string> = { drain: "Drain", fence: "Fence" };

const EFFECTS: Record<NodeOrder, string> = {
  drain: "It takes no more Machines, and lets go of those it owns.",
  fence:
    "PostgreSQL stops renewing its lease, which works even if the node is stuck. " +
    "It loses its Machines when it hears of that, or else when the lease runs out.",
};

interface Props {
  workspace: Workspace;
  node: ClusterNode;
  order: NodeOrder;
  onClose(): void;
}

export function OrderDialog({ workspace, node: { id, name }, order, onClose }: Props) {
  const { list } = workspace.nodes;
  const find = (nodes?: ClusterNode[]) => nodes?.find((node) => node.id === id);
  // From the latest list, since another node may leave while the user reads this.
  const node = find(list.value.value);
  const othersServe = list.value.value?.some((other) => other !== node && other.state === "serving");

  // The reply waits a while for a node that is stuck, and the list can show sooner that the order stands.
  const stands = node?.state === "fenced" || (order === "drain" && ["draining", "drained"].includes(node?.state ?? ""));
  useLayoutEffect(() => {
    if (stands) onClose();
  }, [stands]);

  async function send(intent: Intent) {
    await workspace.manage.orderNode(id, order, intent);
    await list.refresh();
    if (!intent.left.aborted) onClose();
  }

  function describe(nodes: ClusterNode[]) {
    const now = find(nodes);
    return now
      ? `node ${name} is ${now.state}, with ${count(now.machines, "Machine")}.`
      : `node ${name} is no longer listed.`;
  }

  return (
    <ChangeDialog
      workspace={workspace}
      title={`${VERBS[order]} ${name}?`}
      verb={VERBS[order]}
      dangerous={order === "fence" || !othersServe}
      why
      outcome={{ source: list, describe }}
      onSubmit={(_, intent) => send(intent)}
      onClose={onClose}
    >
      {node?.state === "serving" && !othersServe && (
        <Alert
          heading="This is the last serving node"
          message="Every Machine will be offline, and this page may stop working, until you restart it or start another."
        />
      )}
      <p>{EFFECTS[order]}</p>
      <ul class="consequences">
        {node && node.machines > 0 && (
          <li>
            Tabs on its {count(node.machines, "Machine")} detach.
            {othersServe && " Relays reconnect to another node, and tabs can then reattach."}
          </li>
        )}
        {order === "fence" && <li>Tabs that are connected through it detach.</li>}
        <li>tmux sessions are not affected.</li>
        <li>It stays out until it is restarted, which this page cannot do.</li>
      </ul>
    </ChangeDialog>
  );
}
