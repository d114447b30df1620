import type { HistoryPart, HistorySpan } from "../../api/http";
import { asProblem } from "../../api/problem";
import { clamp } from "../clamp";
import { gist, linesFilling, locate } from "./align";
import { type Frozen, plain, type Range } from "./text";

/** In rows. tmux serves nobody while it reads, so a long history comes in many parts. */
const STEP = { least: 2000, most: 50_000 };
const OVERLAP_ROWS = 400;
const SAMPLE_LINES = 32;
const RETRY_AFTER_MS = 2000;

export interface Source {
  read(span: HistorySpan): Promise<HistoryPart>;
  cols(): number;
}

/**
 * A pane as it was at one instant. It starts as what the terminal held, and grows at the top as older parts are
 * read from tmux.
 */
export class History {
  lines: string[];
  /** tmux has nothing older. */
  complete = false;
  /** Rows that are yet to be read. */
  unread = 0;
  /** Why there is no more, although there should be. */
  problem = "";
  onChange = () => {};

  /** Until tmux's own text has replaced it. */
  private frozen?: Frozen;
  /** How many rows above tmux's screen the last read started. */
  private depth: number;
  private plainCache?: string[];
  private reading?: Promise<void>;
  private failedAt = Number.NEGATIVE_INFINITY;
  private closed = false;

  constructor(
    private readonly source: Source,
    frozen: Frozen,
  ) {
    this.frozen = frozen;
    this.lines = [...frozen.scrollback, ...frozen.screen];
    this.depth = frozen.rows;
  }

  get loading(): boolean {
    return this.reading !== undefined;
  }

  /** From then on no line changes, and older ones are only added. */
  get isFromTmux(): boolean {
    return !this.frozen;
  }

  get oldest(): number {
    return -this.lines.length;
  }

  get plainLines(): string[] {
    this.plainCache ??= this.lines.map(plain);
    return this.plainCache;
  }

  textAt(line: number): string {
    return plain(this.lines.at(line) ?? "");
  }

  textOf({ from, to }: Range): string {
    const lines = Array.from({ length: to.line - from.line + 1 }, (_, i) => this.textAt(from.line + i));
    lines.push((lines.pop() ?? "").slice(0, to.offset));
    return lines.join("\n").slice(from.offset);
  }

  /** Reads one more part, unless that is under way or has just failed. */
  deepen(): Promise<void> | undefined {
    if (this.complete || this.closed || performance.now() - this.failedAt < RETRY_AFTER_MS) return undefined;
    this.reading ??= this.readOlder()
      .catch((error) => {
        this.problem = asProblem(error).message;
        this.failedAt = performance.now();
      })
      .then(() => {
        this.reading = undefined;
        if (!this.closed) this.onChange();
      });
    return this.reading;
  }

  /** Ends when there is no more, or with a problem. */
  async readAll(): Promise<void> {
    for (let part = this.deepen(); part; part = this.deepen()) await part;
  }

  close(): void {
    this.closed = true;
  }

  private async readOlder(): Promise<void> {
    this.problem = "";
    const step = (rows: number) => clamp(3 * rows, STEP.least, STEP.most);
    const after = (rows: number) => ({ rows: rows + step(rows), skip: Math.max(rows - OVERLAP_ROWS, 0) });
    const first = { ...after(this.depth), ...(this.frozen && { skip: 0 }) };
    // Output moves our lines up. A wider pane moves them down, and a very long line may fit no part.
    if (await this.seek(first, ({ rows }) => after(rows))) return;
    if (await this.seek({ ...first, skip: 0 }, ({ rows }) => ({ rows: 2 * rows, skip: 0 }))) return;
    this.complete = true;
    this.unread = 0;
    this.problem = "tmux has dropped the older lines.";
  }

  /** Reads spans until one holds our oldest lines. */
  private async seek(first: HistorySpan, next: (span: HistorySpan) => HistorySpan): Promise<boolean> {
    for (let span = first; !this.closed; span = next(span)) {
      const { text, total } = await this.source.read(span);
      const atTop = span.rows >= total;
      // Any other part may start within a line.
      const part = text.split("\n").slice(atTop ? 0 : 1);
      if (this.frozen ? this.replace(this.frozen, part, span) : this.prepend(part, span)) {
        if (this.frozen) this.frozen = this.plainCache = undefined;
        this.depth = span.rows;
        this.complete = atTop;
        this.unread = atTop ? 0 : total - span.rows + 1;
        return true;
      }
      if (atTop) break;
    }
    return false;
  }

  private prepend(part: string[], { skip }: HistorySpan): boolean {
    const filling = (rows: number) => linesFilling(this.lines, rows, this.source.cols());
    const expected = part.length - (skip === 0 ? this.lines.length : filling(Math.max(this.depth - skip - 1, 0)));
    const start = locate(this.lines.slice(0, filling(OVERLAP_ROWS / 2)), part, expected);
    if (start === undefined) return false;
    const older = part.slice(0, Math.max(start, 0));
    this.lines = older.concat(this.lines);
    this.plainCache &&= older.map(plain).concat(this.plainCache);
    return true;
  }

  /** tmux's text is the better one: a terminal's scrollback can have gaps, and does not give up its links. */
  private replace({ scrollback, screen, selected }: Frozen, part: string[], { skip }: HistorySpan): boolean {
    const newest = part.slice(Math.max(part.length - screen.length, 0));
    if (skip === 0 && newest.map(gist).join("").endsWith(screen.map(gist).join(""))) {
      this.lines = part;
      return true;
    }
    // A program can rewrite its screen, but not what is above it.
    const first = Math.max(scrollback.length - SAMPLE_LINES, 0);
    const sample = this.lines.slice(first, first + SAMPLE_LINES);
    const start = locate(sample, part, part.length - this.lines.length + first);
    if (start === undefined) {
      // A flood is shown by glimpses, with nothing above them. It has left ours far behind, so we join it where it is.
      const joins = skip === 0 && scrollback.length === 0 && !selected;
      if (joins) this.lines = part;
      return joins;
    }
    const shift = start - first;
    const merged = this.lines.map((ours, index) => {
      const theirs = part[index + shift] ?? ours;
      const settled = index < scrollback.length && index + shift < part.length - 1;
      return settled || plain(theirs) === plain(ours) ? theirs : ours;
    });
    this.lines = part.slice(0, Math.max(shift, 0)).concat(merged);
    return true;
  }
}
