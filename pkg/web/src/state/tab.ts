import { batch, computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import { Attachment, type AttachmentEvents } from "../api/attachment";
import {
  ACTIVE_PANE,
  type Binding,
  type ClientFrame,
  type Control,
  INPUT,
  type InputKind,
  type Layout,
  type ModifiedKey,
  type People,
  type ServerFrame,
  type VerbRequest,
} from "../api/frames";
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
import { TabMarks } from "./tab-marks";
import { clearToast, showToast } from "./toast";
import { wantedSize } from "./wanted-size";

/** Keys that follow a refused one this closely are the rest of something whose start is lost. */
const TYPING_PAUSE_MS = 1_000;
/** The verbs that leave the keyboard in its pane. */
const STAYS_IN_PANE = /^(zoom|resize_|rename_|next_layout)/;

export type Link = { state: "attaching" } | { state: "live" } | { state: "detached" | "reattaching"; reason: Problem };

export const CONTROL_LABELS: Record<Control, string> = {
  free: "Take control",
  held: "Take over",
  yours: "You have control",
};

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

const utf8 = new TextDecoder();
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
  /** Unknown unless attached. */
  readonly control = signal<Control | undefined>(undefined);
  /** Something was typed on the latest attachment, so a broken link may have lost the end of it. */
  typed = false;
  /** Transfers make way for a while after this. */
  typedAt = Number.NEGATIVE_INFINITY;
  readonly isWriter = computed(() => this.control.value === "yours");
  readonly mayWrite = computed(() => may(this.owner.me.value, "write"));
  /** Keys would be refused, so those that can mean looking elsewhere do. */
  readonly onlyLooks = computed(() => this.control.value === "held" || !this.mayWrite.value);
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
  readonly lookingAt = signal<string | undefined>(undefined);
  readonly activePane = computed(
    () => this.layout.value?.panes.find(({ id }) => id === this.lookingAt.value) ?? activeIn(this.layout.value),
  );
  readonly wantedSize = wantedSize(this);
  /** The terminals of the layout's panes, by pane id. */
  readonly panes = new Map<string, Pane>();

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
  private takeIfFree = false;
  /** We asked for control and have no answer yet. */
  private taking = false;
  private readonly settling = new Settling();
  private refusedAt = Number.NEGATIVE_INFINITY;
  private windowToShow?: string;

  /** It is detached until `open` or `reattach`. */
  constructor(
    readonly client: Client,
    private readonly openedOn: MachineRef,
    readonly session: SessionRef,
    private readonly owner: TabOwner,
  ) {
    this.on("layout", (layout) => this.applyLayout(layout));
    this.on("layout", (layout) => this.marks.followLayout(layout));
    this.on("control", ({ state }) => this.applyControl(state));
    this.isWriter.subscribe((isWriter) => isWriter || this.hidePredictions());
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
      if (code === "not_writer") this.refusedAt = performance.now();
      if (code === "forbidden") owner.doubtRole?.();
      this.taking = false;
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
    this.refusedAt = Number.NEGATIVE_INFINITY;
    clearToast();
    this.attempts.start();
  }

  probe(): void {
    this.attachment?.probe();
    this.attempts.hurry();
  }

  takeControl(): void {
    if (!this.mayWrite.value) return;
    this.taking = true;
    this.attachment?.send({ type: "take", take_over: this.control.value === "held", ...this.wantedSize.value });
    clearToast();
  }

  /** Takes control if it is free now, or when the tab first attaches. */
  takeControlIfFree(): void {
    if (this.control.value === "free") this.takeControl();
    else this.takeIfFree = !this.layout.value && this.link.value.state !== "detached";
  }

  releaseControl(): void {
    this.attachment?.send({ type: "release" });
  }

  resizeToViewport(options: { fit?: boolean } = {}): void {
    if (this.isWriter.value) this.attachment?.send({ type: "resize", ...this.wantedSize.value, ...options });
  }

  selectWindow(window: string): void {
    this.settle({ type: "select_window", window });
  }

  /** Selects a window, once attached. */
  turnTo(window: string): void {
    this.windowToShow = this.control.value ? undefined : window;
    if (this.control.value && window !== this.layout.value?.window) this.selectWindow(window);
  }

  /** An observer only looks. */
  selectPane(pane: string): void {
    this.lookingAt.value = pane;
    if (this.acceptsInput()) this.settle({ type: "select_pane", pane });
  }

  verb(request: VerbRequest): void {
    if (!this.claim()) return;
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

  /** The server handles frames in order, so keys typed right after asking for control need not wait for the answer. */
  acceptsInput(): boolean {
    return this.isWriter.value || this.taking;
  }

  couldTakeControl(): boolean {
    return this.control.value === "free" && this.mayWrite.value;
  }

  /** Whether this tab may write now. It takes control if that is free, and otherwise tells the user why not. */
  claim(pane = this.activePane.value?.id): boolean {
    if (this.acceptsInput()) return true;
    const obstacle = this.obstacleToTaking();
    if (obstacle) {
      showToast(`Not sent: ${obstacle}`);
      return false;
    }
    this.takeControl();
    // An observer may have been looking elsewhere than tmux, and means what they see.
    const window = this.shownWindow.value;
    if (window && !window.active) this.selectWindow(window.id);
    this.lookingAt.value = pane;
    if (pane && pane !== activeIn(this.layout.value)?.id) this.selectPane(pane);
    return true;
  }

  /** Reports whether it was sent, or was tmux's own key. If not, the user has been told. */
  input(kind: InputKind, pane: string, bytes: Uint8Array): boolean {
    return (kind === "keys" && this.keyTable.takes(utf8.decode(bytes))) || this.write(kind, pane, bytes);
  }

  /** Is `input` past the prefix. */
  write(kind: InputKind, pane: string, bytes: Uint8Array): boolean {
    if (kind === "keys" && this.keepsFromProgram(pane, utf8.decode(bytes))) return true;
    if (bytes.length > INPUT[kind].maxBytes) {
      showToast(`Not sent: the limit is ${INPUT[kind].limit} at a time.`);
      return false;
    }
    if (!this.claim(pane)) return false;
    this.typedAt = performance.now();
    this.attachment?.sendInput(kind, this.typeInto(pane), bytes);
    this.predict(pane, utf8.decode(bytes), kind === "keys");
    return true;
  }

  key(pane: string, key: ModifiedKey): void {
    if (this.keyTable.takes(`\x1b[${key.code};${key.modifiers}u`)) return;
    if (this.keepsFromProgram(pane, key.plain)) return;
    if (!this.claim(pane)) return;
    this.send({ type: "key", pane: this.typeInto(pane), ...key });
    this.predict(pane, key.plain, false);
  }

  /** What the mouse sends is for the pane under it, whichever is active. It is no key of tmux's, and takes no control. */
  report(pane: string, bytes: Uint8Array): void {
    if (!this.acceptsInput()) return;
    this.typed = true;
    this.panes.get(pane)?.backToLive();
    this.attachment?.sendInput("keys", pane, bytes);
    this.hidePredictions();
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

  private keepsFromProgram(pane: string, keys: string): boolean {
    if (this.settling.opening) showToast("Not sent: tmux has not yet answered the keys before it.");
    return this.settling.opening || (!this.settling.moving && !!this.panes.get(pane)?.takesKeys(keys));
  }

  private get justLostKey(): boolean {
    return performance.now() - this.refusedAt <= TYPING_PAUSE_MS;
  }

  private obstacleToTaking(): string | undefined {
    if (this.viaLink) return "this link is view only.";
    if (!this.mayWrite.value) return "your key is view only. To type, ask an admin for the operator role.";
    const control = this.control.value;
    if (control === "free" && !this.justLostKey) return undefined;
    this.refusedAt = performance.now();
    if (control === "held") {
      const why = this.otherWriter.value ? `${this.otherWriter.value} has control` : "you are observing";
      return `${why}. Choose “Take over” to type.`;
    }
    return control ? "the keys just before it did not arrive. Pause, look, then go on." : "this tab is not attached.";
  }

  private settle(frame: ClientFrame): void {
    if (!this.control.value) return;
    this.settling.sent();
    this.send(frame);
    this.hidePredictions();
  }

  /** Keys typed ahead of a verb's result may echo in any pane. */
  private predict(pane: string, text: string, plain: boolean): void {
    for (const [id, { predictions }] of this.panes) if (id === pane || !this.settled) predictions.sent(text, plain);
    if (!this.settled) this.hidePredictions();
  }

  private hidePredictions(): void {
    for (const pane of this.panes.values()) pane.predictions.interrupt();
  }

  /** Keys typed ahead of a verb's result belong to the pane that it makes active, which only the server knows yet. */
  private typeInto(pane: string): string {
    this.typed = true;
    if (!this.settling.moving) this.panes.get(pane)?.backToLive();
    return this.settled ? pane : ACTIVE_PANE;
  }

  private attach(): void {
    const target = { machine: this.machine.id, session: this.session.id, server: this.session.server };
    const events: AttachmentEvents = {
      onFrame: (frame) => this.frames.dispatchEvent(new CustomEvent(frame.type, { detail: frame })),
      onPaneFrame: (frame, done) => {
        const pane = this.panes.get(frame.pane);
        if (pane) pane.write(frame, done);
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
      this.typed = false;
    }
    batch(() => {
      if (activeIn(layout)?.id !== activeIn(this.layout.value)?.id) this.lookingAt.value = this.paneBeingRead();
      this.layout.value = layout;
      if (this.link.value.state !== "live") this.link.value = { state: "live" };
    });
  }

  /** Another's change of pane does not pull an observer out of a search or a selection. */
  private paneBeingRead(): string | undefined {
    const id = this.activePane.value?.id;
    const pane = this.panes.get(id ?? "");
    return pane && !this.acceptsInput() && (!pane.isLive() || pane.terminal.hasSelection()) ? id : undefined;
  }

  private applyControl(control: Control): void {
    this.taking = false;
    this.control.value = control;
    // The pane that the writer sees is the one that verbs and scripts should mean.
    const seen = this.activePane.value;
    if (control === "yours" && this.settled && seen && !seen.active) this.selectPane(seen.id);
    if (this.takeIfFree && control === "free" && !this.justLostKey) this.takeControl();
    this.takeIfFree = false;
    if (this.windowToShow) this.turnTo(this.windowToShow);
  }

  private detach(reason: Problem): void {
    const retry = this.attempts.failed(reason);
    this.attachment = undefined;
    this.taking = false;
    this.settling.forget();
    this.takeIfFree &&= retry;
    batch(() => {
      this.link.value = { state: retry ? "reattaching" : "detached", reason };
      this.control.value = this.people.value = undefined;
      this.silent.value = false;
    });
    if (endsLogin(reason)) this.owner.onUnauthenticated(reason);
    else if (reason.code === "revoked" || reason.reason === "revoked") this.owner.doubtRole?.();
  }
}
