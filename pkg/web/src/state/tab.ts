import { batch, computed, signal } from "@preact/signals";
import { Attachment } from "../api/attachment";
import { type Control, INPUT, type InputKind, type Layout } from "../api/frames";
import type { Machine, Session } from "../api/http";
import { isTransient, type Problem } from "../api/problem";
import { RetryBudget } from "../api/retry";
import { viewportCells } from "../terminal/geometry";
import { Pane, type PaneOwner } from "../terminal/pane";
import { clearToast, showToast } from "./toast";

// Long enough for a restarted server or relay to come back, or a dead owner's lease to run out.
const ATTACH_FOR_MS = 20_000;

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
  /** Something was typed on the latest attachment, so a broken link may have lost the end of it. */
  typed = false;
  readonly isWriter = computed(() => this.control.value === "yours");
  readonly name = computed(() => this.layout.value?.name ?? this.session.name);
  /** The terminals of the layout's panes, by pane id. */
  readonly panes = new Map<string, Pane>();

  private attachment?: Attachment;
  private retryTimer?: number;
  /** Set only until an attachment opens: one that was live is never reopened unasked. */
  private budget?: RetryBudget;
  private takeIfFree = false;
  /** We asked for control and have no answer yet. */
  private taking = false;

  constructor(
    private readonly key: string,
    readonly machine: Machine,
    private readonly session: Session,
    private readonly onUnauthenticated: () => void,
  ) {
    this.startAttaching();
  }

  reattach(): void {
    const link = this.link.value;
    if (link.state !== "detached") return;
    this.link.value = { ...link, state: "reattaching" };
    clearToast();
    this.startAttaching();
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
    else {
      this.typed = true;
      this.attachment?.sendInput(kind, pane, bytes);
    }
  }

  dispose(): void {
    clearTimeout(this.retryTimer);
    this.attachment?.close();
    for (const pane of this.panes.values()) pane.dispose();
  }

  private startAttaching(): void {
    this.budget = new RetryBudget(ATTACH_FOR_MS, isTransient);
    this.attach();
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
    this.budget = undefined;
    if (this.link.value.state !== "live") this.typed = false;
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
    const pauseMs = this.budget?.pause(reason);
    const retry = pauseMs !== undefined;
    this.attachment = undefined;
    this.taking = false;
    this.takeIfFree &&= retry;
    batch(() => {
      this.link.value = { state: retry ? "reattaching" : "detached", reason };
      this.control.value = undefined;
      this.silent.value = false;
    });
    if (retry) this.retryTimer = setTimeout(() => this.attach(), pauseMs);
    if (reason.code === "unauthenticated") this.onUnauthenticated();
  }
}
