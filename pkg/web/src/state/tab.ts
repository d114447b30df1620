import { batch, computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import { Attachment, type AttachmentEvents } from "../api/attachment";
import type { Binding, ClientFrame, Layout, People, ServerFrame, VerbRequest } from "../api/frames";
import type { Client, MachineRef, SessionRef } from "../api/http";
import { type Me, may } from "../api/me";
import { endsLogin, type Problem } from "../api/problem";
import type { Spare } from "../api/spare";
import { Pane, type PaneOwner } from "../terminal/pane";
import { pageVisible } from "./browser";
import { KeyTable } from "./key-table";
import { Reattach } from "./reattach";
import { settings } from "./settings";
import { Settling } from "./settling";
import { TabControl } from "./tab-control";
import { TabInput } from "./tab-input";
import { TabMarks } from "./tab-marks";
import { clearToast, showToast } from "./toast";
import { wantedSize } from "./wanted-size";

/** The verbs that leave the keyboard in its pane. */
const STAYS_IN_PANE = /^(zoom|resize_|rename_|next_layout)/;

type Link = { state: "attaching" } | { state: "live" } | { state: "detached" | "reattaching"; reason: Problem };

type FrameOf<Type> = Extract<ServerFrame, { type: Type }>;

export interface TabOwner {
  readonly me: ReadonlySignal<Me>;
  readonly spare?: Spare;
  onUnauthenticated(problem: Problem): void;
  /** The server has done something that a change of access would explain. */
  doubtRole?(): void;
  /** Without it, the tab is the page's only one. */
  isInFront?(tab: Tab): boolean;
  /** Follows a rename. */
  machineName?(id: string): string | undefined;
  /** Carries out one of tmux's key bindings. */
  perform?(tab: Tab, binding: Binding, prefix: string): void;
}

const RESTORED: Problem = {
  code: "restored",
  message: "This tab was open when you left. Reattach to see its session.",
};

const PROMOTED: Problem = { code: "promoted", message: "Your key may now write, so this tab attaches afresh." };

let lastTabId = 0;

const activeIn = (layout?: Layout) => layout?.panes.find((pane) => pane.active);

/** One view of one session. It outlives its attachments, so that its last screen survives a detach. */
export class Tab implements PaneOwner {
  readonly id = ++lastTabId;
  readonly link = signal<Link>({ state: "detached", reason: RESTORED });
  readonly closed = signal(false);
  /** The link is up, but a ping is overdue. */
  readonly silent = signal(false);
  readonly layout = signal<Layout | undefined>(undefined);
  readonly control = new TabControl(this);
  readonly isWriter = computed(() => this.control.state.value === "yours");
  readonly mayWrite = computed(() => may(this.owner.me.value, "write"));
  /** Keys would be refused, so those that can mean looking elsewhere do. */
  readonly onlyLooks = computed(() => this.control.state.value === "held" || !this.mayWrite.value);
  /** Unknown unless attached. */
  readonly people = signal<People | undefined>(undefined);
  /** Who has control, unless that is nobody, or the user's own key. */
  readonly otherWriter = computed(() => {
    const { name, link } = this.owner.me.value;
    const writer = this.people.value?.writer;
    return writer && !this.isWriter.value && (link || writer !== name) ? writer : undefined;
  });
  readonly name = computed(() => this.layout.value?.name ?? this.session.name);
  readonly shownWindow = computed(() => this.layout.value?.windows.find(({ id }) => id === this.layout.value?.window));
  /** The pane that the user has turned to. It counts as the active one until tmux's changes. */
  private readonly lookingAt = signal<string | undefined>(undefined);
  readonly activePane = computed(
    () => this.layout.value?.panes.find(({ id }) => id === this.lookingAt.value) ?? activeIn(this.layout.value),
  );
  readonly wantedSize = wantedSize(this);
  /** The terminals of the layout's panes, by pane id. */
  readonly panes = new Map<string, Pane>();

  private readonly settling = new Settling();
  readonly input = new TabInput(this, this.settling);
  readonly marks = new TabMarks(this);
  readonly keyTable = new KeyTable((binding, prefix) => this.owner.perform?.(this, binding, prefix));

  private readonly frames = new EventTarget();
  private attachment?: Attachment;
  private readonly attempts = new Reattach(
    () => this.attach(),
    () => this.viaLink || settings.reattach.value,
  );
  private readonly machineName = computed(() => this.owner.machineName?.(this.openedOn.id) ?? this.openedOn.name);
  private readonly seen = computed(() => pageVisible.value && (this.owner.isInFront?.(this) ?? true));
  private readonly stopFollowing: (() => void)[];
  private windowToShow?: string;

  /** It is detached until `open` or `reattach`. */
  constructor(
    readonly client: Client,
    private readonly openedOn: MachineRef,
    readonly session: SessionRef,
    private readonly owner: TabOwner,
  ) {
    this.on("layout", (layout) => this.applyLayout(layout));
    this.on("control", ({ state }) => {
      this.control.follow(state);
      if (this.windowToShow) this.turnTo(this.windowToShow);
    });
    this.isWriter.subscribe((isWriter) => isWriter || this.input.hidePredictions());
    this.on("keys", (keys) => {
      this.keyTable.keys.value = keys;
    });
    this.on("people", (people) => {
      this.people.value = people;
    });
    this.on("done", () =>
      this.settling.done(() => {
        if (this.isWriter.value) this.lookingAt.value = undefined;
      }),
    );
    this.on("refused", ({ code, message }) => {
      this.control.refused(code);
      if (code === "forbidden") owner.doubtRole?.();
      showToast(message);
    });
    // An attachment keeps the role that it began with. The server ends one that has too much, but not one with too little.
    const role = this.mayWrite.subscribe((mayWrite) => {
      if (!mayWrite || !this.attachment) return;
      this.attachment.close();
      this.detach(PROMOTED);
      this.reattach();
    });
    const scope = effect(() => {
      const { machines, link } = owner.me.value;
      const outOfScope = !link && machines?.every(({ id }) => id !== openedOn.id);
      if (outOfScope && this.link.value.state === "detached") this.forgetScreen();
    });
    this.stopFollowing = [role, scope, this.seen.subscribe((seen) => this.attachment?.setSeen(seen))];
  }

  get machine(): MachineRef {
    return { id: this.openedOn.id, name: this.machineName.value };
  }

  /** A share link has no history, and always reattaches. */
  get viaLink(): boolean {
    return !!this.owner.me.peek().link;
  }

  open(): void {
    this.link.value = { state: "attaching" };
    this.attempts.start();
  }

  shows(machine: MachineRef, { id, server }: SessionRef): boolean {
    return machine.id === this.machine.id && id === this.session.id && server === this.session.server;
  }

  /** Hears one type of text frame, from every attachment of this tab. Returns the function that stops it. */
  on<Type extends ServerFrame["type"]>(type: Type, handler: (frame: FrameOf<Type>) => void): () => void {
    const listener = (event: Event) => handler((event as CustomEvent<FrameOf<Type>>).detail);
    this.frames.addEventListener(type, listener);
    return () => this.frames.removeEventListener(type, listener);
  }

  /** Drops the frame unless attached. */
  send(frame: ClientFrame | Uint8Array<ArrayBuffer>): void {
    this.attachment?.send(frame);
  }

  reattach(): void {
    const link = this.link.value;
    if (link.state !== "detached") return;
    this.link.value = link.reason === RESTORED ? { state: "attaching" } : { ...link, state: "reattaching" };
    this.control.forgetRefusal();
    clearToast();
    this.attempts.start();
  }

  probe(): void {
    this.attachment?.probe();
    this.attempts.hurry();
  }

  resizeToViewport(options: { fit?: boolean } = {}): void {
    if (this.isWriter.value) this.send({ type: "resize", ...this.wantedSize.value, ...options });
  }

  selectWindow(window: string): void {
    this.settle({ type: "select_window", window });
  }

  /** Selects a window, once attached. */
  turnTo(window: string): void {
    this.windowToShow = this.control.state.value ? undefined : window;
    if (this.control.state.value && window !== this.layout.value?.window) this.selectWindow(window);
  }

  /** An observer only looks. */
  selectPane(pane: string): void {
    this.lookingAt.value = pane;
    if (this.control.acceptsInput()) this.settle({ type: "select_pane", pane });
  }

  /** An observer who takes control may have been looking elsewhere than tmux, and means what they see. */
  leadTmuxTo(pane: string | undefined): void {
    const window = this.shownWindow.value;
    if (window && !window.active) this.selectWindow(window.id);
    this.lookingAt.value = pane;
    if (pane && pane !== activeIn(this.layout.value)?.id) this.selectPane(pane);
  }

  verb(request: VerbRequest): void {
    if (!this.control.claim()) return;
    this.settling.moving ||= !STAYS_IN_PANE.test(request.verb);
    this.settle({ type: "verb", ...request });
  }

  get settled(): boolean {
    return this.settling.over;
  }

  /** Waits until the layout shows every verb sent so far. A detach cancels it. */
  whenSettled(then: () => void): void {
    this.settling.whenOver(then);
  }

  /** Is `whenSettled` for what takes the keyboard. Keys that come before it are refused. */
  openWhenSettled(open: () => void): void {
    this.settling.opening = !this.settled;
    this.whenSettled(open);
  }

  /** The pane that has the keyboard. An observer's need not be the active one. */
  focusedPane(): string | undefined {
    return [...this.panes].find(([, pane]) => pane.hasFocus())?.[0] ?? this.activePane.value?.id;
  }

  focusActivePane(): void {
    const active = this.activePane.value;
    if (active) this.panes.get(active.id)?.focus();
  }

  dispose(): void {
    this.closed.value = true;
    for (const stop of this.stopFollowing) stop();
    this.attempts.stop();
    this.attachment?.close();
    for (const pane of this.panes.values()) pane.dispose();
  }

  private forgetScreen(): void {
    this.layout.value = undefined;
    for (const pane of this.panes.values()) pane.dispose();
    this.panes.clear();
  }

  private settle(frame: ClientFrame): void {
    if (!this.control.state.value) return;
    this.settling.sent();
    this.send(frame);
    this.input.hidePredictions();
  }

  private attach(): void {
    const target = { machine: this.machine.id, session: this.session.id, server: this.session.server };
    const events: AttachmentEvents = {
      onFrame: (frame) => this.frames.dispatchEvent(new CustomEvent(frame.type, { detail: frame })),
      onPaneFrame: (frame, done) => {
        const pane = this.panes.get(frame.pane);
        if (pane) pane.feed.write(frame, done);
        else done();
      },
      onSilent: (silent) => {
        this.silent.value = silent;
      },
      onEnd: (reason) => this.detach(reason),
    };
    this.attachment = new Attachment(this.client.login, target, events, this.owner.spare?.take());
    this.attachment.setSeen(this.seen.peek());
  }

  private applyLayout(layout: Layout): void {
    for (const [id, pane] of this.panes) {
      if (layout.panes.some((info) => info.id === id)) continue;
      this.panes.delete(id);
      pane.dispose();
    }
    for (const info of layout.panes) {
      if (!this.panes.has(info.id)) this.panes.set(info.id, new Pane(info.id, info, this));
    }
    if (this.link.value.state !== "live") {
      this.attempts.succeeded();
      this.input.typed = false;
    }
    batch(() => {
      if (activeIn(layout)?.id !== activeIn(this.layout.value)?.id) this.lookingAt.value = this.paneBeingRead();
      this.layout.value = layout;
      if (this.link.value.state !== "live") this.link.value = { state: "live" };
    });
    this.marks.followLayout(layout);
  }

  /** Another's change of pane does not pull an observer out of a search or a selection. */
  private paneBeingRead(): string | undefined {
    const id = this.activePane.value?.id;
    const pane = this.panes.get(id ?? "");
    return pane && !this.control.acceptsInput() && (!pane.isLive() || pane.terminal.hasSelection()) ? id : undefined;
  }

  private detach(reason: Problem): void {
    const retry = this.attempts.failed(reason);
    this.attachment = undefined;
    this.settling.forget();
    batch(() => {
      this.link.value = { state: retry ? "reattaching" : "detached", reason };
      this.control.detached(retry);
      this.people.value = undefined;
      this.silent.value = false;
    });
    if (endsLogin(reason)) this.owner.onUnauthenticated(reason);
    else if (reason.code === "revoked" || reason.reason === "revoked") this.owner.doubtRole?.();
  }
}
