import { computed, signal } from "@preact/signals";
import type { Client, ClusterNode } from "../api/http";
import { Manage, type Withdrawal } from "../api/manage";
import { Polled } from "./polled";

const POLL_NODES_MS = 1_000;

/** A withdrawal of access that was stored while a node could not be reached. */
export interface PendingChange {
  /** Such as "Removal of attic". */
  change: string;
  node: string;
}

/** The Deployment's nodes, and what the page must remember between two lists of them. */
export class Nodes {
  readonly list = new Polled(() => this.read(), POLL_NODES_MS);
  readonly clustered = computed(() => (this.list.value.value?.length ?? 0) > 1);
  /** What was removed or revoked is listed nowhere, so only the page that did it can name it. */
  readonly pending = signal<PendingChange[]>([]);
  private loads = new Map<string, number>();

  constructor(private readonly client: Client) {}

  /** How many Machines the node had when they began to leave, as far as this page saw. */
  fullLoad(node: ClusterNode): number {
    return Math.max(this.loads.get(node.id) ?? 0, node.machines);
  }

  awaitConfirmation(change: string, reply: Withdrawal): void {
    if (reply?.pending_on) this.pending.value = [...this.pending.value, { change, node: reply.pending_on }];
  }

  forget(ended: PendingChange[]): void {
    if (ended.length > 0) this.pending.value = this.pending.value.filter((change) => !ended.includes(change));
  }

  private async read(): Promise<ClusterNode[]> {
    // A list that was asked for before a change says nothing about it.
    const earlier = this.pending.peek();
    const nodes = await this.client.nodes();
    if (earlier.length > 0) {
      const behind = new Set([
        ...nodes.filter(({ withdrawals }) => withdrawals > 0).map(({ name }) => name),
        ...(await new Manage(this.client).attachments()).filter(({ ending }) => ending).map(({ node }) => node),
      ]);
      this.forget(earlier.filter(({ node }) => !behind.has(node)));
    }
    this.loads = new Map(
      nodes.map((node) => [node.id, node.state === "serving" ? node.machines : this.fullLoad(node)]),
    );
    return nodes;
  }
}
