import { isTransient, type Problem } from "../api/problem";
import { pauseAfter, RetryBudget } from "../api/retry";

// Long enough for a restarted server or relay to come back, or a dead owner's lease to run out.
const ATTACH_FOR_MS = 20_000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5_000;

/** Decides when a tab tries to attach again. Every attempt names the same run of tmux, so it can reach no other session. */
export class Reattach {
  /** Set only until an attachment opens. */
  private budget?: RetryBudget;
  private failures = 0;
  private liveSince?: number;
  private timer?: number;
  /** The server has asked for the pause, so that only time ends it. */
  private mustWait = false;

  constructor(
    private readonly attach: () => void,
    private readonly isAutomatic: () => boolean,
  ) {}

  /** The user has asked. */
  start(): void {
    this.stop();
    this.budget = new RetryBudget(ATTACH_FOR_MS, isTransient);
    this.attach();
  }

  succeeded(): void {
    this.budget = undefined;
    this.liveSince = performance.now();
  }

  /** Reports whether there will be another attempt. */
  failed(reason: Problem): boolean {
    const pauseMs = this.budget?.pause(reason) ?? this.automaticPause(reason);
    this.mustWait = reason.code === "rate_limited";
    if (pauseMs !== undefined) this.timer = setTimeout(() => this.again(), pauseMs);
    return pauseMs !== undefined;
  }

  /** Cuts a pause short. */
  hurry(): void {
    if (this.timer !== undefined && !this.mustWait) this.again();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private again(): void {
    this.stop();
    this.attach();
  }

  /** Someone who detached us in tmux meant it, so only a lost link counts. */
  private automaticPause(reason: Problem): number | undefined {
    // A link that fails again at once does not start afresh: each attach is a small risk to tmux.
    if (performance.now() - (this.liveSince ?? Number.POSITIVE_INFINITY) > LONGEST_PAUSE_MS) this.failures = 0;
    this.liveSince = undefined;
    if (!this.isAutomatic() || !isTransient(reason)) return undefined;
    return pauseAfter(reason, Math.min(FIRST_PAUSE_MS * 2 ** this.failures++, LONGEST_PAUSE_MS));
  }
}
