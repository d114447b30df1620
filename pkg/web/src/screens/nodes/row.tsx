import { useId } from "preact/hooks";
import type { ClusterNode, NodeOrder } from "../../api/http";
import { Dot, type Tone } from "../../ui/feedback";
import { count, timeSince } from "../../ui/format";
import { VERBS } from "./order-dialog";

interface StateView {
  tone: Tone;
  orders: NodeOrder[];
  /** Only a lease shows that the process still runs. */
  running?: boolean;
  /** Said while it still owns Machines. */
  leaving?: string;
  /** Said once it owns none. */
  next?: string;
}

const STATES: Record<ClusterNode["state"], StateView> = {
  serving: { tone: "good", orders: ["drain", "fence"], running: true },
  draining: {
    tone: "waiting",
    orders: ["fence"],
    running: true,
    leaving: "If this stalls, the node has not heard the order: fence it.",
  },
  drained: {
    tone: "off",
    orders: ["fence"],
    running: true,
    next: "It owns nothing, and only passes tabs on to other nodes. You can stop it, or restart it to make it serve again.",
  },
  fenced: {
    tone: "bad",
    orders: [],
    leaving: "They leave when the node hears of the fence, or else when its lease runs out.",
    next: "It owns nothing and gets no new lease. Stop it, fix what was wrong, then start it again.",
  },
  expired: {
    tone: "bad",
    orders: ["fence"],
    next: "Its lease ran out, so it owns nothing. Check that it runs and reaches PostgreSQL; it then rejoins by itself.",
  },
};

interface Props {
  node: ClusterNode;
  fullLoad: number;
  /** The list cannot be refreshed, so its last word on the node's state is not repeated. */
  stale: boolean;
  /** Absent if the user may give no orders. */
  onOrder?(order: NodeOrder): void;
}

export function NodeRow({ node, fullLoad, stale, onOrder }: Props) {
  const stateId = useId();
  const view = STATES[node.state];
  const facts = {
    Machines: node.machines,
    Uptime: view.running && timeSince(node.started_at),
    "Peer address": node.peer_address,
    Version: node.version,
  };
  return (
    <li class={stale ? "node stale" : "node"} data-node={node.name}>
      <header>
        <h2 class="name" aria-describedby={stateId}>
          {node.name}
        </h2>
        <span class="presence" id={stateId}>
          <Dot tone={stale ? "off" : view.tone} />
          {stale ? "unknown" : node.state}
        </span>
        <div class="actions">
          {onOrder &&
            view.orders.map((order) => (
              <button
                key={order}
                type="button"
                class="button small"
                aria-label={`${VERBS[order]} ${node.name}`}
                onClick={() => onOrder(order)}
              >
                {VERBS[order]}
              </button>
            ))}
        </div>
      </header>
      <dl>
        {Object.entries(facts).map(([term, value]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{value === 0 ? value : value || "—"}</dd>
          </div>
        ))}
      </dl>
      <div class="node-status" role="status">
        {!stale && <Status node={node} fullLoad={fullLoad} />}
      </div>
    </li>
  );
}

function Status({ node, fullLoad }: { node: ClusterNode; fullLoad: number }) {
  const { leaving, next } = STATES[node.state];
  return (
    <>
      {leaving && node.machines > 0 ? (
        <>
          <progress
            aria-label={`Machines that have left ${node.name}`}
            max={fullLoad}
            value={fullLoad - node.machines}
          />
          <p>
            <strong>
              {node.machines} of {count(fullLoad, "Machine")} still to leave.
            </strong>{" "}
            {leaving}
          </p>
        </>
      ) : (
        next && <p>{next}</p>
      )}
      {node.withdrawals > 0 && (
        <p class="caution">
          It has not confirmed closing {count(node.withdrawals, "Machine")} whose access was withdrawn. Open tabs may
          work until it does, or its lease ends.
          {node.state !== "fenced" && " Fencing it makes sure that the lease ends."}
        </p>
      )}
    </>
  );
}
