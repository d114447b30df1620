// Decides which typed keys may be shown before they echo. It knows no DOM, terminal or clock.
//
// Nothing says when a program has read a key, or whether it echoes. So every key is queued, and each change of the
// cursor's row is explained by the earliest keys that could have caused it. Only when that reaches a key typed after
// the last control key and the last unexplained change is the program trusted to echo the rest.
import { EchoTime, FAST_MS } from "./echo-time";
import { applyEdit, type Edit, type Guess, guess } from "./guess";
import { afterCursor, beforeCursor, type Row, sameCell, textOf } from "./row";

const MAX_KEYS = 128;
const MAX_LINE = 256;
/** A redraw can come in pieces. A row that is as expected again this soon was only being redrawn. */
const REDRAW_MS = 40;
/** How long after the cursor has left its line a key may still turn out to echo. */
const LINGER_MS = 3000;
/** This much of the text after the cursor tells whether it was pushed along. */
const PUSHED_CELLS = 16;
const BACKSPACE = "\x7f";
/** A password prompt may answer each key with `*`, `•` or the like, so only these prove an echo. */
const PROOF = /[\p{L}\p{N}]/u;
const CONTROL = /\p{Cc}/u;
const ENTER = /[\r\n]/;

/** A control key has no width, and only Enter has a text. */
interface Key extends Edit {
  at: number;
  /** Nothing unexpected has happened since it was typed. */
  fresh: boolean;
  /** When the cursor left the line that it was typed for. */
  leftAt?: number;
}

export interface Screen {
  row(): Row;
  /** The terminal's cursor's column, which costs nothing to read. */
  column(): number;
  width(code: number): number;
}

export class Predictor {
  private readonly echo = new EchoTime();
  /** Sent, and not seen to echo. */
  private keys: Key[] = [];
  /** The row that `keys` will change. It is not kept up while there are none and nothing is trusted. */
  private row?: Row;
  /** The row as it is now, if the keys do not explain that. */
  private stray?: { row: Row; since: number };
  /** While echoes are prompt no row is read, and a move of the cursor from this column counts as one. */
  private restingAt?: number;
  private trusted = false;
  /** The column where the echoes began. Backspace may not work beyond it. */
  private start = Number.POSITIVE_INFINITY;
  private inserting = false;
  /** What was typed since Enter. */
  private line = "";
  /** Whether it echoes after a prompt. Unknown until it has echoed, or if one may just have come. */
  private prompted?: boolean;
  /** The line before it may have started a command. */
  private afterCommand = false;

  constructor(private readonly screen: Screen) {}

  /** Takes what was sent to the program. A paste or a modified key is not `plain`. */
  sent(text: string, plain: boolean, now: number): void {
    this.catchUp(now);
    this.acceptStray();
    if (this.restingAt === undefined) this.row ??= this.screen.row();
    const edits = [...text.slice(0, MAX_KEYS + 1)].map((text) => ({
      text,
      width: CONTROL.test(text) ? 0 : this.screen.width(text.codePointAt(0) ?? 0),
    }));
    const queue = (edit: Edit) => this.keys.push({ ...edit, at: now, fresh: true });

    if (plain && edits.every(({ width }) => width > 0)) {
      edits.forEach(queue);
      this.line = (this.line + text).slice(0, MAX_LINE);
    } else if (plain && text === BACKSPACE && this.canErase()) queue({ text, width: -1 });
    else {
      this.trusted = false;
      if (text !== "\r") queue({ text: "", width: 0 });
      if (ENTER.test(text)) {
        queue({ text: "\r", width: 0 });
        [this.afterCommand, this.prompted, this.line] = [this.prompted !== false, undefined, ""];
      }
    }
    if (text === BACKSPACE) this.line = this.line.slice(0, -1);
    if (this.keys.length <= MAX_KEYS) return;
    this.keys = this.keys.slice(-MAX_KEYS);
    this.interrupt();
  }

  /** Output has been parsed. */
  parsed(now: number): void {
    this.catchUp(now);
    if (this.restingAt !== undefined && this.restingAt !== this.screen.column()) {
      this.restingAt = this.screen.column();
      this.keys.shift();
    }
    const was = this.row;
    if (!was) return;
    const row = this.screen.row();
    const stayed = row.x === was.x && beforeCursor(row) === beforeCursor(was);
    if (row.y === was.y && (stayed || this.explain(was, row, now))) [this.row, this.stray] = [row, undefined];
    else this.stray = { row, since: this.stray?.since ?? now };
  }

  /** Something other than a key may change what the program does with the next. */
  interrupt(): void {
    this.trusted = false;
    this.start = Number.POSITIVE_INFINITY;
    for (const key of this.keys) key.fresh = false;
  }

  /** What to show now, and the time when that lapses unless an echo comes. */
  shown(now: number): (Guess & { until: number }) | undefined {
    this.catchUp(now);
    const [oldest] = this.keys;
    if (!oldest || !this.row || !this.trusted || this.stray || !this.echo.slow) return undefined;
    const guessed = guess(this.row, this.keys, this.inserting);
    return guessed && { ...guessed, until: oldest.at + this.echo.patience };
  }

  private catchUp(now: number): void {
    if (this.stray && now - this.stray.since > REDRAW_MS) this.acceptStray();
    while (now - (this.keys[0]?.leftAt ?? now) > LINGER_MS) this.keys.shift();
    const [oldest] = this.keys;
    if (oldest && this.isLate(oldest, now)) this.trusted = false;
    if (!oldest && !this.trusted) this.row = this.stray = undefined;
    if (oldest && this.restingAt !== undefined && now - oldest.at > FAST_MS) {
      this.restingAt = undefined;
      this.row = this.screen.row();
    }
  }

  private acceptStray(): void {
    if (!this.stray || !this.row) return;
    const { row, since } = this.stray;
    if (row.y !== this.row.y || !beforeCursor(row).startsWith(beforeCursor(this.row))) {
      // Keys after the next Enter are for a later line.
      for (const key of this.keys.filter(({ leftAt }) => leftAt === undefined)) {
        key.leftAt = since;
        if (key.text === "\r") break;
      }
    }
    this.prompted ||= this.lacksPrompt(row) ? false : undefined;
    [this.row, this.stray] = [row, undefined];
    this.interrupt();
  }

  private lacksPrompt(row: Row): boolean {
    return !row.fullScreen && row.x > 0 && this.line.includes(beforeCursor(row));
  }

  private isLate(key: Key, now: number): boolean {
    return now - key.at >= this.echo.patience;
  }

  private canErase(): boolean {
    if (!this.trusted || !this.row) return false;
    const cells = this.row.cells.slice(0, this.row.x);
    for (const key of this.keys) applyEdit(cells, key);
    return cells.length > this.start;
  }

  /** Reports whether some of the keys turn one row into the other, and if so takes them as echoed. */
  private explain(was: Row, row: Row, now: number): boolean {
    const text = beforeCursor(row);
    for (let first = 0; first < this.keys.length; first++) {
      const cells = was.cells.slice(0, was.x);
      for (const [index, key] of this.keys.slice(first).entries()) {
        if (key.width === 0) break;
        applyEdit(cells, key);
        if (cells.length !== row.x || textOf(cells) !== text) continue;
        const skipped = this.keys.splice(0, first);
        if (skipped.length > 0) [this.trusted, this.start] = [false, Number.POSITIVE_INFINITY];
        this.confirm(this.keys.splice(0, index + 1), was, row, now);
        return true;
      }
      if (!this.mayBeDone(first, now)) break;
    }
    return false;
  }

  /** Whether the program may have dealt with a key, without an echo that we could tell. */
  private mayBeDone(index: number, now: number): boolean {
    const [before, key] = [this.keys[index - 1], this.keys[index]];
    if (!before || !key) return true;
    // What Tab, Up or a paste prints before its Enter could be anything, and so the start of a password.
    if (key.text === "\r" && before.text === "") return key.leftAt !== undefined;
    return !key.fresh || this.isLate(key, now);
  }

  private confirm(echoed: Key[], was: Row, row: Row, now: number): void {
    const fresh = echoed.filter((key) => key.fresh);
    if (fresh[0]) this.echo.add(now - fresh[0].at);
    if (fresh[0] && now - fresh[0].at <= FAST_MS && !this.echo.slow && this.keys.length === 0) {
      this.restingAt = this.screen.column();
      this.interrupt();
      return;
    }
    this.start = Math.min(this.start, was.x);
    const [tail, oldTail] = [row, was].map((each) => textOf(afterCursor(each).slice(0, PUSHED_CELLS)));
    this.inserting = tail === oldTail;

    if (this.lacksPrompt(row)) this.prompted ??= false;
    if (this.keys.some(({ width }) => width === 0)) return;
    this.prompted ??= true;
    // Until a command turns echo off for its password, the terminal echoes what is typed ahead, with no prompt.
    if (!this.prompted && this.afterCommand) return;

    // A cursor that only moves over the same letter, as vim's does for `l`, has echoed nothing.
    const drawn = textOf(row.cells.slice(was.x, row.x).filter((cell, at) => !sameCell(cell, was.cells[was.x + at])));
    this.trusted ||= fresh.some((key) => PROOF.test(key.text) && drawn.includes(key.text) && !this.isLate(key, now));
  }
}
