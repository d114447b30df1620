import type { History } from "./history";
import { MAX_SEARCH_LENGTH, Matches } from "./matches";
import type { Position, Range } from "./text";
import type { Mark } from "./view";

/** One search of a history, which follows its text as that is typed and the history as it is read. */
export class Search {
  text = "";
  current?: Range;
  /** Its field is shown. */
  open = true;
  private matches?: Matches;
  /** The matches, if they will stand when more of the history has been read. */
  private lasting?: Matches;
  private ordinal = 0;
  /** The user has gone on from the first match, which older lines then no longer change. */
  private stepped = false;

  constructor(
    private readonly history: History,
    public origin: Position,
    readonly upwards: boolean,
  ) {}

  get tooLong(): boolean {
    return this.text.length > MAX_SEARCH_LENGTH && [...this.text].length > MAX_SEARCH_LENGTH;
  }

  get summary(): string {
    if (this.tooLong) return `The limit is ${MAX_SEARCH_LENGTH.toLocaleString("en")} characters. Search for less.`;
    if (!this.matches) return "";
    const { total } = this.matches;
    const more = this.history.complete ? "" : "+";
    if (total > 0) return `${this.ordinal.toLocaleString("en")} of ${total.toLocaleString("en")}${more}`;
    return this.history.loading ? "Searching…" : "No match";
  }

  setText(text: string): void {
    this.text = text;
    this.stepped = false;
    this.lasting = undefined;
    this.run();
  }

  /** Reports whether the current match has changed. */
  run(): boolean {
    const before = JSON.stringify(this.current);
    this.matches =
      this.text && !this.tooLong ? new Matches(this.history.plainLines, this.text, this.lasting) : undefined;
    this.lasting = this.history.isFromTmux ? this.matches : undefined;
    this.choose(this.stepped ? this.current : this.matches?.next(this.origin, this.upwards));
    return JSON.stringify(this.current) !== before;
  }

  step(from: Position, upwards: boolean): void {
    this.stepped = true;
    this.choose(this.matches?.next(from, upwards));
  }

  /** Those that touch a range. */
  marks({ from, to }: Range): Mark[] {
    const marks: Mark[] = [];
    for (let line = from.line; line <= to.line; line++) {
      for (const match of this.matches?.inLine(line) ?? []) {
        const outside =
          (line === from.line && match.to.offset < from.offset) || (line === to.line && match.from.offset > to.offset);
        const isCurrent = line === this.current?.from.line && match.from.offset === this.current.from.offset;
        if (!outside) marks.push({ ...match, kind: isCurrent ? "current" : "match" });
      }
    }
    return marks;
  }

  private choose(match: Range | undefined): void {
    this.current = match;
    this.ordinal = (match && this.matches?.ordinal(match)) ?? 0;
  }
}
