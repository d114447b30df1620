import { MAX_CHUNKS_AHEAD } from "./transfer-frames";

/** How long a key may have to wait behind chunks. With less, the jitter of a radio link would pass for a queue. */
const QUEUE_MS = 100;
/** With only one, the link would idle during its answer. */
const MIN_CHUNKS_AHEAD = 2;

/**
 * Keeps enough chunks under way to fill the link, and no more, since keys and output share its queues.
 * A round trip beyond the quickest one seen was spent in those queues.
 */
export class Pacer {
  private window = MIN_CHUNKS_AHEAD;
  private quickestMs = Number.POSITIVE_INFINITY;
  private readonly underWay: { since: number; window: number }[] = [];

  /** Reports whether one more chunk may start, and if so counts it. */
  admit(): boolean {
    if (this.underWay.length >= this.window) return false;
    this.underWay.push({ since: performance.now(), window: this.window });
    return true;
  }

  arrived(): void {
    const chunk = this.underWay.shift();
    if (!chunk) return;
    const tookMs = performance.now() - chunk.since;
    this.quickestMs = Math.min(this.quickestMs, tookMs);
    const wantedMs = this.quickestMs + Math.max(QUEUE_MS, this.quickestMs / 2);
    const fitting = Math.round(chunk.window * Math.min(2, wantedMs / tookMs));
    this.window = Math.max(MIN_CHUNKS_AHEAD, Math.min(fitting, MAX_CHUNKS_AHEAD));
  }
}
