import type { Problem } from "./problem";

const MIN_PAUSE_MS = 700;

/** The pause before the next attempt: the usual one, unless the server asks for a longer. */
export function pauseAfter(problem: Problem, usualMs = MIN_PAUSE_MS): number {
  return Math.max(usualMs, (problem.retry_after ?? 0) * 1000);
}

/** The time after a first failure in which further attempts may start, and the problems that allow one. */
export class RetryBudget {
  private deadline?: number;

  constructor(
    private readonly forMs: number,
    private readonly allows: (problem: Problem) => boolean,
  ) {}

  /** How long to wait before the next attempt, or nothing if there is to be none. */
  pause(problem: Problem): number | undefined {
    this.deadline ??= Date.now() + this.forMs;
    const pauseMs = pauseAfter(problem);
    return this.allows(problem) && Date.now() + pauseMs <= this.deadline ? pauseMs : undefined;
  }
}
