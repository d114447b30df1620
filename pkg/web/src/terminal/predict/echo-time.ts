/** A link counts as slow above the first, and as fast again below the second. */
const SLOW_MS = 50;
export const FAST_MS = 30;
const SAMPLES = 5;
const MAX_PATIENCE_MS = 3000;

/** How long a key takes to echo, over every link between the page and the program. */
export class EchoTime {
  slow = false;
  /** An echo that takes longer is probably not coming. */
  patience = MAX_PATIENCE_MS;
  private samples: number[] = [];

  add(ms: number): void {
    this.samples = [ms, ...this.samples].slice(0, SAMPLES);
    // A busy program is late with a key or two, whatever the link.
    const median = this.samples.toSorted((a, b) => a - b)[(this.samples.length - 1) >> 1] ?? ms;
    this.slow = median > (this.slow ? FAST_MS : SLOW_MS);
    this.patience = Math.min(1.5 * median + 100, MAX_PATIENCE_MS);
  }
}
