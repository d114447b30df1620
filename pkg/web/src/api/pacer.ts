import { CHUNK_BYTES, MAX_CHUNKS_AHEAD, MAX_JOINED } from "./transfer-frames";

/** How long a key may have to wait behind chunks. With less, the jitter of a radio link would pass for a queue. */
const QUEUE_MS = 100;
/** While someone types, keys matter more than the rate. */
const TYPING_QUEUE_MS = 20;
const TYPING_LASTS_MS = 10_000;
/** With only one, the link would idle during its answer. */
const MIN_CHUNKS_AHEAD = 2;
const FIRST_CHUNKS_AHEAD = 4;
const MAX_GROWTH = 4;

const chunksIn = (length: number): number => Math.ceil(length / CHUNK_BYTES);

interface Chunk {
  since: number;
  length: number;
  /** What was under way once it had started. */
  ahead: number;
}

/**
 * Keeps enough bytes under way to fill the link, and no more, since keys and output share its queues.
 * A round trip beyond the quickest one seen was spent in those queues.
 */
export class Pacer {
  private window: number;
  private counted = 0;
  private ahead = 0;
  /** As the server counts them. */
  private chunksAhead = 0;
  private quickestMs = Number.POSITIVE_INFINITY;
  private readonly underWay: Chunk[] = [];

  constructor(private readonly shortestChunk: number) {
    this.window = FIRST_CHUNKS_AHEAD * shortestChunk;
  }

  /** Returns the length of a chunk that may start now, or 0, and counts it. */
  admit(longest = Number.POSITIVE_INFINITY): number {
    const quarter = Math.min(Math.max(Math.floor(this.window / 4), this.shortestChunk), MAX_JOINED * CHUNK_BYTES);
    const length = Math.min(quarter > CHUNK_BYTES ? quarter - (quarter % CHUNK_BYTES) : quarter, longest);
    // Rounding must not keep a large window from filling.
    const slack = length > CHUNK_BYTES ? length / 2 : 0;
    if (this.ahead + length > this.window + slack || this.chunksAhead + chunksIn(length) > MAX_CHUNKS_AHEAD) return 0;
    this.ahead += length;
    this.chunksAhead += chunksIn(length);
    this.underWay.push({ since: performance.now(), length, ahead: this.ahead });
    return length;
  }

  /** Takes the number of bytes that have arrived in all. */
  arrived(bytes: number, typedAt: number): void {
    for (let chunk = this.underWay[0]; chunk && this.counted + chunk.length <= bytes; chunk = this.underWay[0]) {
      this.underWay.shift();
      this.learn(chunk, typedAt);
    }
  }

  private learn(chunk: Chunk, typedAt: number): void {
    this.counted += chunk.length;
    this.ahead -= chunk.length;
    this.chunksAhead -= chunksIn(chunk.length);
    const now = performance.now();
    // The browser's clock is coarse.
    const tookMs = Math.max(now - chunk.since, 1);
    this.quickestMs = Math.min(this.quickestMs, tookMs);
    const queueMs = Math.max(now - typedAt < TYPING_LASTS_MS ? TYPING_QUEUE_MS : QUEUE_MS, this.quickestMs / 2);
    const growth = Math.min(MAX_GROWTH, (this.quickestMs + queueMs) / tookMs);
    // A chunk that was in time says only that the link carries at least so much.
    const fitting = Math.max(chunk.ahead * growth, growth < 1 ? 0 : this.window);
    this.window = Math.max(fitting, MIN_CHUNKS_AHEAD * this.shortestChunk);
  }
}
