import { signal } from "@preact/signals";
import type { Client } from "../api/http";
import type { Me } from "../api/me";
import { Polled } from "./polled";

const POLL_MS = 5_000;

/** Follows who is signed in. The signal changes only when the answer does. */
export function followMe(client: Client, first: Me) {
  const me = signal(first);
  const polled = new Polled(async () => {
    const latest = await client.me();
    if (JSON.stringify(latest) !== JSON.stringify(me.peek())) me.value = latest;
  }, POLL_MS);
  return { me, readAgain: () => void polled.refresh(), stop: polled.start() };
}
