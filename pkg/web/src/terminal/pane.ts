import { effect } from "@preact/signals";
import type { ITheme, Terminal } from "@xterm/xterm";
import type { ClientFrame } from "../api/frames";
import type { Client, MachineRef, SessionRef, Size } from "../api/http";
import { settings } from "../state/settings";
import type { TabControl } from "../state/tab-control";
import type { TabInput } from "../state/tab-input";
import { copyToClipboard, fillClipboard, withoutPadding } from "./clipboard";
import { createTerminal } from "./create";
import { Feed } from "./feed";
import { forgetLinksOnReset, forgetOldestLinks } from "./forget-links";
import { BarHost } from "./history/bar-host";
import { cover, matchLive } from "./history/cover";
import type { Source } from "./history/history";
import { Reader } from "./history/reader";
import { saveHistory } from "./history/save";
import { freeze } from "./history/text";
import { connectInput, isSearchKey, LEAVE_HINT } from "./input";
import { openWritten, resumeDrawing } from "./internals";
import { Links } from "./links";
import { mirrorTmux } from "./mirror";
import { type ClientPoint, connectMouse, turnWheel } from "./mouse";
import { Predictions } from "./predict/predictions";
import { Widths } from "./widths";

export interface PaneOwner {
  readonly client: Client;
  readonly machine: MachineRef;
  readonly session: SessionRef;
  readonly viaLink: boolean;
  readonly name: { value: string };
  readonly control: TabControl;
  readonly input: TabInput;
  send(frame: ClientFrame): void;
}

/**
 * One tmux pane: its live terminal, and while its history is read, a second one on top.
 * Out of the document it still parses output, but draws nothing.
 */
export class Pane {
  readonly element = document.createElement("div");
  /** It keeps the keyboard, also while the history is on top. */
  readonly live: Terminal;
  readonly predictions: Predictions;
  readonly feed: Feed;
  private readonly widths = new Widths();
  private readonly source: Source;
  private readonly bar = new BarHost(() => this.backToLive());
  private readonly links = new Links(this.element, () => this.programHasMouse());
  private readonly stopFollowing: () => void;
  private reader?: Reader;
  private dragging = false;

  constructor(
    private readonly id: string,
    size: Size,
    private readonly owner: PaneOwner,
  ) {
    this.live = this.newTerminal(size);
    if (owner.viaLink) this.live.options.scrollback = 0;
    this.live.onResize((resized) => this.reshapeReader(resized));
    forgetOldestLinks(this.live);
    const needSnapshot = () => owner.send({ type: "refresh", pane: id });
    mirrorTmux(this.live, this.widths, needSnapshot);
    this.feed = new Feed(this.live, {
      pausedChanged: () => this.drawBar(),
      needSnapshot,
    });
    this.source = {
      read: (span) => owner.client.history(owner.machine.id, owner.session, id, span),
      cols: () => this.live.cols,
    };
    this.predictions = new Predictions(this.live, (code) => this.widths.of(code));
    this.stopFollowing = effect(() => {
      this.predictions.enable(settings.predictiveEcho.value === "automatic");
      this.live.options = {
        screenReaderMode: settings.screenReader.value,
        macOptionIsMeta: settings.optionIsMeta.value,
      };
      if (this.reader) matchLive(this.terminal, this.live);
    });
    // Scripts and tests rely on these two names.
    this.element.dataset.pane = id;
    Object.defineProperty(this.element, "terminal", { get: () => this.terminal });
    this.listen();
  }

  /** The one that the user sees. */
  get terminal(): Terminal {
    return this.reader?.view.terminal ?? this.live;
  }

  isLive(): boolean {
    return !this.reader;
  }

  /** Puts the terminal in the document. It measures glyphs there, so its looks change only here. */
  show(parent: HTMLElement, theme: ITheme, fontSize: number): void {
    if (this.element.parentElement !== parent) parent.append(this.element);
    resumeDrawing(this.live);
    const resized = fontSize !== this.live.options.fontSize;
    this.live.options = { theme, fontSize };
    if (this.reader) matchLive(this.terminal, this.live);
    if (resized) this.reshapeReader(this.live);
    if (this.live.element) return;
    this.open(this.live, `Pane ${this.id}`);
    this.element.append(this.bar.element);
  }

  focus(): void {
    (this.bar.field ?? this.live).focus();
  }

  /** Tab must not reach an inactive pane, where the next keys would go unannounced. */
  setTabStop(isStop: boolean): void {
    this.live.textarea?.setAttribute("tabindex", isStop ? "0" : "-1");
  }

  hasFocus(): boolean {
    return this.element.contains(document.activeElement);
  }

  /** Does what a wheel does, by rows. Negative is up. */
  scrollBy(rows: number, at?: ClientPoint): void {
    this.scroll(Math.trunc(rows), at, false);
  }

  /** Starts copy mode. */
  openHistory(): void {
    this.read()?.enterCopyMode();
    this.focus();
  }

  openSearch(): void {
    this.read()?.openSearch();
  }

  saveHistory(): void {
    const { scrollback, screen } = freeze(this.live);
    const held = this.reader?.history.lines ?? [...scrollback, ...screen];
    saveHistory(this.source, held, `${this.owner.name.value} pane ${this.id}`);
  }

  /** Reports whether the keys were for reading the history, and so are not the program's. */
  takesKeys(keys: string): boolean {
    return this.reader?.takeKey(keys) ?? false;
  }

  backToLive(): void {
    const reader = this.reader;
    this.feed.dropSelection();
    if (!reader) return;
    if (this.hasFocus()) this.live.focus();
    this.reader = undefined;
    reader.close();
    this.links.hideTip();
    this.drawBar();
  }

  /** Reports whether it was sent. If not, the user has been told. */
  paste(text: string): boolean {
    return this.owner.input.paste(this.id, text);
  }

  copySelection(): void {
    const text = this.selectedText;
    if (text) copyToClipboard(text);
    this.feed.release();
  }

  dispose(): void {
    this.backToLive();
    this.stopFollowing();
    this.element.remove();
    // The writes before it must still return their credit.
    this.live.write("", () => this.live.dispose());
  }

  private get selectedText(): string {
    return withoutPadding((this.reader?.view ?? this.feed).selectedText);
  }

  private programHasMouse(): boolean {
    return !this.reader && this.owner.control.acceptsInput() && this.live.modes.mouseTrackingMode !== "none";
  }

  private newTerminal(size: Size): Terminal {
    const { control, input } = this.owner;
    const terminal = createTerminal(size);
    this.widths.serve(terminal);
    this.links.serve(terminal);
    forgetLinksOnReset(terminal);
    connectInput(terminal, {
      isWriter: () => control.acceptsInput(),
      couldTakeControl: () => control.couldTake(),
      type: (keys) => input.type(this.id, terminal === this.live ? keys : this.inCursorMode(keys)),
      typeModified: (key) => input.typeModified(this.id, key),
      report: (report) => input.report(this.id, report),
      hasSelection: () => this.terminal.hasSelection(),
      copy: () => this.copySelection(),
      turnPages: (pages) => this.scroll(pages * Math.max(terminal.rows - 1, 1), undefined, true),
    });
    return terminal;
  }

  private open(terminal: Terminal, label: string): void {
    openWritten(terminal, this.element);
    terminal.textarea?.setAttribute("aria-label", label);
    terminal.textarea?.setAttribute("aria-description", LEAVE_HINT);
  }

  /** Spells an arrow key as the program has asked. */
  private inCursorMode(keys: string): string {
    const isArrow = keys.startsWith("\x1b[") && /^[A-D]$/.test(keys.slice(2));
    return isArrow && this.live.modes.applicationCursorKeysMode ? keys.replace("[", "O") : keys;
  }

  private listen(): void {
    const on = <Type extends keyof HTMLElementEventMap>(type: Type, hear: (event: HTMLElementEventMap[Type]) => void) =>
      this.element.addEventListener(type, (event) => event.target === this.bar.field || hear(event), { capture: true });

    // Taken before xterm.js sees it: only tmux knows for sure whether the program wants it bracketed.
    on("paste", (event) => {
      event.preventDefault();
      event.stopPropagation();
      this.paste(event.clipboardData?.getData("text/plain") ?? "");
    });
    on("copy", (event) => this.selectedText && fillClipboard(event, this.selectedText));
    on("compositionstart", () => this.reader?.inCopyMode || this.backToLive());
    const search = (event: KeyboardEvent) => {
      if (!isSearchKey(event) || this.owner.viaLink) return;
      event.preventDefault();
      event.stopPropagation();
      this.openSearch();
    };
    this.element.addEventListener("keydown", search, { capture: true });

    connectMouse(this.element, {
      terminal: () => this.terminal,
      programHasMouse: () => this.programHasMouse(),
      scroll: (rows, at, intoHistory) => this.scroll(rows, at, intoHistory),
      dragStarted: (extending) => {
        if (!extending) this.reader?.dropSelection();
        this.setDragging(true);
      },
      dragEnded: () => {
        const { viewportY, baseY } = this.live.buffer.active;
        if (viewportY < baseY) this.read();
        this.setDragging(false);
        this.reader?.refresh();
      },
    });
  }

  private setDragging(dragging: boolean): void {
    this.dragging = dragging;
    if (this.reader) this.reader.view.pinned = dragging;
    this.feed.setDragging(dragging && !this.reader);
  }

  /** Reports whether there was anywhere to go. */
  private scroll(rows: number, at: ClientPoint | undefined, intoHistory: boolean): boolean {
    const forProgram = !intoHistory && !this.reader && this.owner.control.acceptsInput();
    if (this.dragging && !this.reader) this.live.scrollLines(rows);
    else if (forProgram && this.programHasMouse()) turnWheel(this.live, rows, at);
    else if (forProgram && this.live.buffer.active.type === "alternate") {
      const arrow = this.inCursorMode(rows < 0 ? "\x1b[A" : "\x1b[B");
      if (rows !== 0) this.owner.input.report(this.id, arrow.repeat(Math.abs(rows)));
    } else if (this.reader || rows < 0) this.read()?.scrollBy(rows);
    else return false;
    return true;
  }

  /** Opens the history, unless there is none to be had or the pane has never been shown. */
  private read(): Reader | undefined {
    if (this.reader || this.owner.viaLink || !this.live.element) return this.reader;
    const terminal = this.newTerminal(this.live);
    matchLive(terminal, this.live);
    this.open(terminal, `History of pane ${this.id}`);
    cover(terminal, this.live);
    const reader = new Reader(terminal, this.live, this.source, {
      changed: () => this.drawBar(),
      focus: (on) => (on === "search" ? this.bar.startTyping() : this.live.focus()),
      copy: () => this.copySelection(),
      leave: (selected) => {
        this.backToLive();
        this.feed.dropSelection(selected);
      },
    });
    this.reader = reader;
    // The selection has moved to the history, so output need not wait for it.
    this.live.scrollToBottom();
    this.feed.dropSelection();
    this.links.hideTip();
    return reader;
  }

  private reshapeReader(size: Size): void {
    this.reader?.view.reshape(size);
    this.reader?.refresh();
  }

  private drawBar(): void {
    if (this.reader || this.feed.paused) this.bar.show(this.reader);
    else this.bar.hide();
  }
}
