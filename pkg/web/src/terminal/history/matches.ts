import { compare, type Position, type Range } from "./text";

export const MAX_SEARCH_LENGTH = 1000;

/** Where literal text occurs in some lines. Case counts only if the text has a capital. */
export class Matches {
  readonly total: number;
  private readonly pattern: RegExp;
  /** By line, since a search for one letter can have millions. */
  private readonly counts: Uint32Array;

  /** `newer` is the same search of the last of these lines, which are not searched again. */
  constructor(
    private readonly lines: string[],
    text: string,
    newer?: Matches,
  ) {
    this.pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), /\p{Lu}/u.test(text) ? "gu" : "giu");
    this.counts = new Uint32Array(lines.length);
    const fresh = lines.length - (newer?.counts.length ?? 0);
    this.counts.set(newer?.counts ?? [], fresh);
    this.total = newer?.total ?? 0;
    for (let index = 0; index < fresh; index++) {
      let count = 0;
      while (this.pattern.test(lines[index] ?? "")) count++;
      this.counts[index] = count;
      this.total += count;
    }
  }

  inLine(line: number): Range[] {
    if (!this.counts.at(line)) return [];
    return Array.from((this.lines.at(line) ?? "").matchAll(this.pattern), ({ index, 0: found }) => ({
      from: { line, offset: index },
      to: { line, offset: index + found.length },
    }));
  }

  /** The nearest that starts above or below a position. It goes round at the ends, as tmux does. */
  next(start: Position, upwards: boolean): Range | undefined {
    const size = this.lines.length;
    for (let steps = 0; steps <= size && this.total > 0; steps++) {
      const line = ((start.line + (upwards ? -steps : steps) + 2 * size) % size) - size;
      const beyond = ({ from }: Range) => steps > 0 || compare(from, start) * (upwards ? -1 : 1) > 0;
      const found = upwards ? this.inLine(line).findLast(beyond) : this.inLine(line).find(beyond);
      if (found) return found;
    }
    return undefined;
  }

  /** The newest match is the first. */
  ordinal({ from }: Range): number {
    const later = this.counts.subarray(this.lines.length + from.line + 1).reduce((sum, count) => sum + count, 0);
    return later + this.inLine(from.line).filter((match) => match.from.offset >= from.offset).length;
  }
}
