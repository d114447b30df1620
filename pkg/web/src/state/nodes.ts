import { signal } from "@preact/signals";
import type { Client, ClusterNode } from "../api/http";
import { Polled } from "./polled";

const POLL_NODES_MS = 1_000;

/** A Machine that was removed while its owner could not be reached. */
export interface PendingRemoval {
  machine: string;
  node: string;
}

/** The Deployment's nodes, and what the page must remember between two lists of them. */
export class Nodes {
  readonly list = new Polled(() => this.read(), POLL_NODES_MS);
  /** A removed Machine is listed nowhere, so only the page that removed it can name it. */
  readonly pendingRemovals = signal<PendingRemoval[]>([]);
  private loads = new Map<string, number>();

  constructor(private readonly client: Client) {}

  /** How many Machines the node had when they began to leave, as far as this page saw. */
  fullLoad(node: ClusterNode): number {
    return Math.max(this.loads.get(node.id) ?? 0, node.machines);
  }

  awaitRemoval(removal: PendingRemoval): void {
    this.pendingRemovals.value = [...this.pendingRemovals.value, removal];
  }

  private async read(): Promise<ClusterNode[]> {
    // A list that was asked for before a removal says nothing about it.
    const earlier = this.pendingRemovals.peek();
    const nodes = await this.client.nodes();
    const ended = earlier.filter(
      ({ node }) => !nodes.some(({ name, withdrawals }) => name === node && withdrawals > 0),
    );
    if (ended.length > 0) this.pendingRemovals.value = this.pendingRemovals.value.filter((r) => !ended.includes(r));
    this.loads = new Map(
      nodes.map((node) => [node.id, node.state === "serving" ? node.machines : this.fullLoad(node)]),
    );
    return nodes;
  }
}
