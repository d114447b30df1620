import { batch, effect, signal } from "@preact/signals";
import { asProblem, isTransient, type Problem } from "../api/problem";
import { pauseAfter } from "../api/retry";
import { pageVisible } from "./browser";

// A lasting problem needs a person, and repeated failed logins make sshd block the relay.
const AFTER_LASTING_PROBLEM_MS = 30_000;

/** A value read from the server again and again while the page is visible. */
export class Polled<T> {
  /** The last answer. It is stale while there is a problem. */
  readonly value = signal<T | undefined>(undefined);
  readonly problem = signal<Problem | undefined>(undefined);
  private running = false;
  private timer?: number;
  private latest?: Promise<unknown>;

  constructor(
    private readonly read: () => Promise<T>,
    private readonly everyMs: number,
  ) {}

  /** Returns the function that stops it. */
  start(): () => void {
    return effect(() => {
      if (!pageVisible.value) return;
      this.running = true;
      void this.refresh();
      return () => {
        this.running = false;
        clearTimeout(this.timer);
      };
    });
  }

  /** Reads now. The answer to any earlier read is discarded. */
  async refresh(): Promise<void> {
    clearTimeout(this.timer);
    const reading = this.read();
    this.latest = reading;
    const [result] = await Promise.allSettled([reading]);
    if (this.latest !== reading) return;

    const problem = result.status === "rejected" ? asProblem(result.reason) : undefined;
    batch(() => {
      if (result.status === "fulfilled") this.value.value = result.value;
      this.problem.value = problem;
    });
    if (this.running) this.timer = setTimeout(() => this.refresh(), this.pause(problem));
  }

  private pause(problem: Problem | undefined): number {
    if (!problem) return this.everyMs;
    return pauseAfter(problem, isTransient(problem) ? this.everyMs : AFTER_LASTING_PROBLEM_MS);
  }
}
