import { batch, computed, signal } from "@preact/signals";
import { Attachment } from "../api/attachment";
import { type Control, INPUT, type InputKind, type Layout } from "../api/frames";
import { isTransient, type Machine, type Problem, type Session } from "../api/http";
import { viewportCells } from "../terminal/geometry";
import { Pane, type PaneOwner } from "../terminal/pane";
import { clearToast, showToast } from "./toast";

// Long enough for a restarted server or relay to come back.
const REATTACH_FOR_MS = 20_000;
const REATTACH_EVERY_MS = 700;

export type Link = { state: "attaching" } | { state: "live" } | { state: "detached" | "reattaching"; reason: Problem };

export const CONTROL_LABELS: Record<Control, string> = {
  free: "Take control",
  held: "Take over",
  yours: "You have control",
};

let lastTabId = 0;

/** One view of one session. It outlives its attachments, so that its last screen survives a detach. */
export class Tab implements PaneOwner {
  readonly id = ++lastTabId;
  readonly link = signal<Link>({ state: "attaching" });
  /** The link is up, but a ping is overdue. */
  readonly silent = signal(false);
  readonly layout = signal<Layout | undefined>(undefined);
  /** Unknown unless attached. */
  readonly control = signal<Control | undefined>(undefined);
  readonly isWriter = computed(() => this.control.value === "yours");
  readonly name = computed(() => this.layout.value?.name ?? this.session.name);
  /** The terminals of the layout's panes, by pane id. */
  readonly panes = new Map<string, Pane>();

  private attachment?: Attachment;
  private retryTimer?: number;
  private retryUntil = 0;
  private takeIfFree = false;
  /** We asked for control and have no answer yet. */
  private taking = false;

  constructor(
    private readonly key: string,
    readonly machine: Machine,
    private readonly session: Session,
    private readonly onUnauthenticated: () => void,
  ) {
    this.attach();
  }

  reattach(): void {
    const link = this.link.value;
    if (link.state !== "detached") return;
    this.link.value = { ...link, state: "reattaching" };
    this.retryUntil = Date.now() + REATTACH_FOR_MS;
    clearToast();
    this.attach();
  }

  probe(): void {
    this.attachment?.probe();
  }

  takeControl(): void {
    this.taking = true;
    this.attachment?.send({ type: "take", take_over: this.control.value === "held", ...viewportCells.value });
    clearToast();
  }

  /** Takes control if the first attachment finds it free. */
  takeControlIfFree(): void {
    this.takeIfFree = true;
  }

  releaseControl(): void {
    this.attachment?.send({ type: "release" });
  }

  resizeToViewport(options: { fit?: boolean } = {}): void {
    if (this.isWriter.value) this.attachment?.send({ type: "resize", ...viewportCells.value, ...options });
  }

  selectWindow(window: string): void {
    this.attachment?.send({ type: "select_window", window });
  }

  selectPane(pane: string): void {
    if (this.acceptsInput()) this.attachment?.send({ type: "select_pane", pane });
  }

  focusActivePane(): void {
    const active = this.layout.value?.panes.find((pane) => pane.active);
    if (active) this.panes.get(active.id)?.focus();
  }

  /** The server handles frames in order, so keys typed right after asking for control need not wait for the answer. */
  acceptsInput(): boolean {
    return this.isWriter.value || this.taking;
  }

  input(kind: InputKind, pane: string, bytes: Uint8Array): void {
    const control = this.control.value;
    if (!control) showToast("Not sent: this tab is not attached.");
    else if (!this.acceptsInput())
      showToast(`Not sent: you are observing. Choose “${CONTROL_LABELS[control]}” to type.`);
    else if (bytes.length > INPUT[kind].maxBytes) showToast(`Not sent: the limit is ${INPUT[kind].limit} at a time.`);
    else this.attachment?.sendInput(kind, pane, bytes);
  }

  dispose(): void {
    clearTimeout(this.retryTimer);
    this.attachment?.close();
    for (const pane of this.panes.values()) pane.dispose();
  }

  private attach(): void {
    const target = { machine: this.machine.id, session: this.session.id, server: this.session.server };
    this.attachment = new Attachment(this.key, target, {
      onLayout: (layout) => this.applyLayout(layout),
      onControl: (control) => this.applyControl(control),
      onPaneFrame: (frame, done) => {
        const pane = this.panes.get(frame.pane);
        if (pane) pane.write(frame, done);
        else done();
      },
      onRefused: ({ message }) => {
        this.taking = false;
        showToast(message);
      },
      onSilent: (silent) => {
        this.silent.value = silent;
      },
      onEnd: (reason) => this.detach(reason),
    });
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
    this.retryUntil = 0;
    batch(() => {
      this.layout.value = layout;
      if (this.link.value.state !== "live") this.link.value = { state: "live" };
    });
  }

  private applyControl(control: Control): void {
    this.taking = false;
    this.control.value = control;
    if (this.takeIfFree && control === "free") this.takeControl();
    this.takeIfFree = false;
  }

  private detach(reason: Problem): void {
    const retry = isTransient(reason) && Date.now() < this.retryUntil;
    this.attachment = undefined;
    this.taking = this.takeIfFree = false;
    batch(() => {
      this.link.value = { state: retry ? "reattaching" : "detached", reason };
      this.control.value = undefined;
      this.silent.value = false;
    });
    if (retry) this.retryTimer = setTimeout(() => this.attach(), REATTACH_EVERY_MS);
    if (reason.code === "unauthenticated") this.onUnauthenticated();
  }
}
