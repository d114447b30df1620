import { computed, signal } from "@preact/signals";
import { Client } from "../api/http";
import type { Me } from "../api/me";
import { asProblem, isTransient } from "../api/problem";
import { onWake, pageVisible } from "./browser";
import { Polled } from "./polled";
import { Tab } from "./tab";

const RETRY_MS = 2_000;
const DEAD_LINK = "This link does not work. It has expired, was revoked, or was not copied whole. Ask for a new one.";

/** A share link's one session. It knows nothing of any login that this browser has. */
export class Watch {
  readonly opened = signal<{ me: Me; tab: Tab } | undefined>(undefined);
  /** Why there is nothing to watch, for good. */
  readonly over = signal("");
  readonly opening = new Polled((unwanted) => this.open(unwanted), RETRY_MS);
  private readonly client: Client;
  private stopOpening = () => {};

  constructor(token: string) {
    this.client = new Client({ key: token }, () => this.end(DEAD_LINK));
  }

  /** Returns the function that stops it. */
  start(): () => void {
    const watching = new AbortController();
    // A detached tab is not told that its link has ended, and would keep the last screen.
    const detached = computed(() => pageVisible.value && this.opened.value?.tab.link.value.state === "detached");
    watching.signal.addEventListener("abort", new Polled(() => this.client.me(), RETRY_MS).start(detached));
    this.stopOpening = this.opening.start();
    onWake(() => this.opened.value?.tab.probe(), watching.signal);
    return () => {
      watching.abort();
      this.end("");
    };
  }

  private async open(unwanted: AbortSignal): Promise<void> {
    const me = await this.client.me().catch((error) => {
      if (isTransient(asProblem(error))) throw error;
    });
    if (unwanted.aborted) return;
    if (!me?.link) return this.end(DEAD_LINK);
    this.stopOpening();
    const { machine, machine_name, session, server, session_name } = me.link;
    const tab = new Tab(
      this.client,
      { id: machine, name: machine_name },
      { id: session, server, name: session_name },
      {
        me: signal(me),
        onUnauthenticated: ({ detail, message }) => this.end(detail?.startsWith("link_") ? message : DEAD_LINK),
      },
    );
    tab.open();
    this.opened.value = { me, tab };
  }

  private end(reason: string): void {
    this.stopOpening();
    this.opened.value?.tab.dispose();
    this.opened.value = undefined;
    this.over.value = reason;
  }
}
