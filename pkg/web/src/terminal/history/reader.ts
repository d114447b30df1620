import type { Terminal } from "@xterm/xterm";
import { SELECTION_HOLD_MS } from "../feed";
import { CopyMode, LEAVE_KEYS, type Reading, SEARCH_DOWN_KEYS, SEARCH_UP_KEYS } from "./copy-mode";
import { uncover } from "./cover";
import { Cursor } from "./cursor";
import { History, type Source } from "./history";
import { Search } from "./search";
import { freeze } from "./text";
import { type Mark, View } from "./view";

/** More is read once the view is this near the oldest line, or in the oldest third. */
const READ_AHEAD_LINES = 1000;

export interface ReaderEvents {
  changed(): void;
  /** The search field wants the focus, or has no more use for it. */
  focus(on: "search" | "terminal"): void;
  copy(): void;
  /** The text of a selection that was left behind can still be copied. */
  leave(selected?: string): void;
}

/** One visit to a pane's history. The live terminal runs on beneath it, and tmux knows nothing of it. */
export class Reader implements Reading {
  readonly history: History;
  readonly view: View;
  search?: Search;
  private copyMode?: CopyMode;
  /** Rows of scrolling that went past the oldest line while more were on their way. */
  private owed = 0;
  /** Commands that came while one waits for the whole history. */
  private waiting?: (() => void)[];
  private leaveTimer?: number;
  private closed = false;

  constructor(
    terminal: Terminal,
    private readonly live: Terminal,
    source: Source,
    private readonly events: ReaderEvents,
  ) {
    this.history = new History(source, freeze(live));
    this.view = new View(terminal, this.history, live);
    this.history.onChange = () => this.arrived();
    this.history.deepen();
    // A drag past an edge scrolls the terminal.
    terminal.onScroll(() => this.view.pinned && this.refresh());
  }

  get inCopyMode(): boolean {
    return this.copyMode !== undefined;
  }

  get whereabouts(): string {
    const { lines, unread, loading } = this.history;
    const back = -1 - this.view.bottomLine;
    const most = back + this.view.topLine + lines.length + unread;
    const more = loading || !this.history.complete ? "+" : "";
    return `${back.toLocaleString("en")} of ${most.toLocaleString("en")}${unread ? "" : more} lines back`;
  }

  scrollBy(rows: number): void {
    const left = this.view.scroll(rows);
    this.owed = left < 0 && !this.history.complete ? this.owed + left : 0;
    if (this.owed < 0) this.history.deepen();
    this.copyMode?.cursor.keepInView();
    this.refresh();
  }

  enterCopyMode(): void {
    const { cursorX, cursorY } = this.live.buffer.active;
    const [x, y] = this.view.atBottom ? [cursorX, cursorY] : [0, this.rows() - 1];
    this.copyMode ??= new CopyMode(new Cursor(this.view, this.history, Math.min(x, this.live.cols - 1), y), this);
    this.refresh();
  }

  /** Reports whether the key was the reader's, and so is not the program's. */
  takeKey(key: string): boolean {
    const copyMode = this.copyMode;
    if (copyMode ? LEAVE_KEYS.includes(key) : key === "\x1b") this.events.leave();
    else if (!copyMode) return false;
    else if (SEARCH_UP_KEYS.includes(key)) this.openSearch(true);
    else if (SEARCH_DOWN_KEYS.includes(key)) this.openSearch(false);
    else this.inTurn(() => copyMode.press(key));
    return true;
  }

  rows(): number {
    return this.view.terminal.rows;
  }

  goToOldest(): void {
    this.withAll(() => {
      const oldest = { line: this.history.oldest, offset: 0 };
      if (this.copyMode) this.copyMode.cursor.moveTo(oldest);
      else this.view.reveal(oldest, "nearest");
    });
  }

  openSearch(upwards = true): void {
    const here = () => this.copyMode?.cursor.at ?? this.view.lastShown;
    if (!this.search?.open) {
      const search = new Search(this.history, here(), upwards);
      this.search = search;
      // It starts where the keys before it end up.
      this.waiting?.push(() => {
        search.origin = here();
        search.run();
        this.showMatch();
      });
    }
    this.history.readAll();
    this.refresh();
    this.events.focus("search");
  }

  searchFor(text: string): void {
    this.search?.setText(text);
    this.history.readAll();
    this.showMatch();
    this.refresh();
  }

  findNext(reverse: boolean): void {
    const search = this.search;
    if (!search) return;
    this.withAll(() => {
      search.step(this.copyMode?.cursor.at ?? search.current?.from ?? search.origin, search.upwards !== reverse);
      this.showMatch();
    });
  }

  /** Enter: in copy mode the keys go on from the match, as in tmux. */
  acceptSearch(reverse: boolean): void {
    if (!this.copyMode || !this.search) {
      this.findNext(reverse);
      return;
    }
    this.search.open = false;
    this.events.focus("terminal");
    this.withAll(() => {});
  }

  closeSearch(): void {
    if (this.search?.open) this.copyMode?.cursor.moveTo(this.search.origin, "middle");
    this.search = undefined;
    this.events.focus("terminal");
    this.refresh();
  }

  /** The mouse starts a selection of its own. */
  dropSelection(): void {
    if (this.copyMode) this.copyMode.cursor.stopSelecting();
    else this.view.select(undefined);
  }

  copyAndLeave(): void {
    this.events.copy();
    this.events.leave();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.leaveTimer);
    this.history.close();
    uncover(this.view.terminal);
  }

  refresh(): void {
    if (this.closed) return;
    const { view, history } = this;
    view.update();
    clearTimeout(this.leaveTimer);
    if (view.atBottom && this.owed === 0 && !this.copyMode && !this.search && !view.pinned) {
      if (!view.selection) {
        this.events.leave();
        return;
      }
      this.leaveTimer = setTimeout(() => this.events.leave(view.selectedText), SELECTION_HOLD_MS);
    }
    const nearOldest = view.topLine - history.oldest < Math.max(READ_AHEAD_LINES, history.lines.length / 3);
    // After a failure, only the user's scrolling tries again.
    if (!history.problem && nearOldest) history.deepen();
    const shown = { from: view.positionAt(0, 0), to: view.lastShown };
    const cursor: Mark[] = this.copyMode ? [{ ...this.copyMode.cursor.cell, kind: "cursor" }] : [];
    view.mark([...(this.search?.marks(shown) ?? []), ...cursor]);
    this.events.changed();
  }

  private arrived(): void {
    this.view.update();
    if (this.search?.run()) this.showMatch();
    const owed = this.owed;
    if (owed === 0 || this.history.problem) this.refresh();
    else {
      this.owed = 0;
      this.scrollBy(owed);
    }
  }

  private showMatch(): void {
    const at = this.search?.current?.from ?? (this.copyMode && this.search?.origin);
    if (!at) return;
    if (this.copyMode) this.copyMode.cursor.moveTo(at, "middle");
    else this.view.reveal(at, "middle");
  }

  private inTurn(command: () => void): void {
    if (this.waiting) this.waiting.push(command);
    else if (!this.closed) command();
    this.refresh();
  }

  private withAll(command: () => void): void {
    if (this.history.complete || this.waiting) {
      this.inTurn(command);
      return;
    }
    const waiting = [command];
    this.waiting = waiting;
    this.history.readAll().then(() => {
      this.waiting = undefined;
      for (const next of waiting) this.inTurn(next);
    });
    this.refresh();
  }
}
