import { useState } from "preact/hooks";
import type { ClusterNode, NodeOrder } from "../../api/http";
import type { Workspace } from "../../state/workspace";
import { Reading } from "../access/section";
import { OrderDialog } from "./order-dialog";
import { NodeRow } from "./row";

export function NodesPage({ workspace }: { workspace: Workspace }) {
  const [asking, setAsking] = useState<{ node: ClusterNode; order: NodeOrder } | undefined>(undefined);
  const { list } = workspace.nodes;
  const nodes = list.value.value;
  const problem = list.problem.value;

  return (
    <div class="page-column nodes-page">
      <div class="stack">
        <header class="page-header">
          <div>
            <h1>Nodes</h1>
            <p>A node owns the Machines whose relays are connected to it.</p>
          </div>
        </header>
        <Reading workspace={workspace} source={list} what="nodes" />
        {nodes && nodes.length > 0 && (
          <ul class="node-list card">
            {nodes.map((node) => (
              <NodeRow
                key={node.id}
                node={node}
                fullLoad={workspace.nodes.fullLoad(node)}
                stale={!!problem}
                onOrder={workspace.may("administer") ? (order) => setAsking({ node, order }) : undefined}
              />
            ))}
          </ul>
        )}
      </div>
      {asking && <OrderDialog workspace={workspace} {...asking} onClose={() => setAsking(undefined)} />}
    </div>
  );
}
