import { batch, effect, type ReadonlySignal, signal, untracked } from "@preact/signals";
import { asProblem, isTransient, type Problem } from "../api/problem";
import { pauseAfter } from "../api/retry";
import { pageVisible } from "./browser";

// A lasting problem needs a person, and repeated failed logins make sshd block the relay.
const AFTER_LASTING_PROBLEM_MS = 30_000;
const SLOWER_WHILE_HIDDEN = 2;

/** A value read from the server again and again. */
export class Polled<T> {
  /** The last answer. It is stale while there is a problem. */
  readonly value = signal<T | undefined>(undefined);
  readonly problem = signal<Problem | undefined>(undefined);
  private running = false;
  private timer?: number;
  private latest?: AbortController;

  constructor(
    private readonly read: (unwanted: AbortSignal) => Promise<T>,
    private readonly everyMs: number | (() => number),
  ) {}

  /** Reads while `awake`. Returns the function that stops it. */
  start(awake: ReadonlySignal<boolean> = pageVisible): () => void {
    return effect(() => {
      if (!awake.value) return;
      this.running = true;
      untracked(() => void this.refresh());
      return () => {
        this.running = false;
        clearTimeout(this.timer);
        this.latest?.abort();
      };
    });
  }

  /** Reads now. The answer to any earlier read is discarded. */
  async refresh(): Promise<void> {
    clearTimeout(this.timer);
    this.latest?.abort();
    this.latest = new AbortController();
    const unwanted = this.latest.signal;
    const [result] = await Promise.allSettled([this.read(unwanted)]);
    if (unwanted.aborted) return;

    const problem = result.status === "rejected" ? asProblem(result.reason) : undefined;
    batch(() => {
      if (result.status === "fulfilled") this.value.value = result.value;
      this.problem.value = problem;
    });
    // Chrome holds a hidden page to one timer a minute only if timers set each other, and this one follows an answer.
    if (this.running) this.timer = setTimeout(() => this.refresh(), this.pause(problem));
  }

  private pause(problem: Problem | undefined): number {
    const usualMs = typeof this.everyMs === "number" ? this.everyMs : this.everyMs();
    const everyMs = pageVisible.value ? usualMs : usualMs * SLOWER_WHILE_HIDDEN;
    if (!problem) return everyMs;
    return pauseAfter(problem, isTransient(problem) ? everyMs : AFTER_LASTING_PROBLEM_MS);
  }
}
