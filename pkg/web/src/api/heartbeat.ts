const PING_EVERY_MS = 10_000;
const CHECK_EVERY_MS = 1_500;
// An unanswered ping is shown after one check and is fatal after four: 6 s.
const FATAL_CHECKS = 4;

export interface HeartbeatLink {
  ping(): void;
  /** Bytes still waiting to leave; a ping queues behind a large paste. */
  unsent(): number;
  onSilent(silent: boolean): void;
  onDead(): void;
}

/**
 * Notices a connection that died without closing.
 *
 * It counts checks rather than elapsed time, so a page that was frozen reads its waiting frames before it judges.
 */
export class Heartbeat {
  private timer?: number;
  private waiting = false;

  constructor(private readonly link: HeartbeatLink) {}

  /** Any frame proves life. The first call starts the heartbeat. */
  heard(): void {
    if (this.timer !== undefined && !this.waiting) return;
    this.waiting = false;
    this.link.onSilent(false);
    // Set from a socket event, this timer escapes the once-a-minute throttle on background timer chains.
    this.after(PING_EVERY_MS, () => this.probe());
  }

  /** Pings now, unless stopped or already waiting for an answer. */
  probe(): void {
    if (this.timer === undefined || this.waiting) return;
    this.waiting = true;
    this.link.ping();
    this.awaitAnswer(0);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private awaitAnswer(missed: number): void {
    const unsent = this.link.unsent();
    this.after(CHECK_EVERY_MS, () => {
      if (this.link.unsent() < unsent && this.link.unsent() > 0) return this.awaitAnswer(0);
      if (missed + 1 === FATAL_CHECKS) return this.link.onDead();
      this.link.onSilent(true);
      this.awaitAnswer(missed + 1);
    });
  }

  private after(delayMs: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, delayMs);
  }
}
