import { signal } from "@preact/signals";
import type { Control } from "../api/frames";
import type { Tab } from "./tab";
import { clearToast, showToast } from "./toast";

/** Keys that follow a refused one this closely are the rest of something whose start is lost. */
const TYPING_PAUSE_MS = 1_000;

export const CONTROL_LABELS: Record<Control, string> = {
  free: "Take control",
  held: "Take over",
  yours: "You have control",
};

/** Whether a tab is its Machine's writer, and how it becomes that. */
export class TabControl {
  /** Unknown unless attached. */
  readonly state = signal<Control | undefined>(undefined);
  private takeOnAttaching = false;
  /** We asked for control and have no answer yet. */
  private taking = false;
  private refusedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly tab: Tab) {}

  /** The server handles frames in order, so keys typed right after asking for control need not wait for the answer. */
  acceptsInput(): boolean {
    return this.tab.isWriter.value || this.taking;
  }

  couldTake(): boolean {
    return this.state.value === "free" && this.tab.mayWrite.value;
  }

  take(): void {
    if (!this.tab.mayWrite.value) return;
    this.taking = true;
    this.tab.send({ type: "take", take_over: this.state.value === "held", ...this.tab.wantedSize.value });
    clearToast();
  }

  /** Takes it if it is free now, or when the tab first attaches. */
  takeIfFree(): void {
    if (this.state.value === "free") this.take();
    else this.takeOnAttaching = !this.tab.layout.value && this.tab.link.value.state !== "detached";
  }

  release(): void {
    this.tab.send({ type: "release" });
  }

  /** Whether the tab may write now. It takes control if that is free, and otherwise tells the user why not. */
  claim(pane = this.tab.activePane.value?.id): boolean {
    if (this.acceptsInput()) return true;
    const obstacle = this.obstacleToTaking();
    if (obstacle) {
      showToast(`Not sent: ${obstacle}`);
      return false;
    }
    this.take();
    this.tab.leadTmuxTo(pane);
    return true;
  }

  follow(state: Control): void {
    const { tab } = this;
    this.taking = false;
    this.state.value = state;
    // The pane that the writer sees is the one that verbs and scripts should mean.
    const seen = tab.activePane.value;
    if (state === "yours" && tab.settled && seen && !seen.active) tab.selectPane(seen.id);
    if (this.takeOnAttaching && state === "free" && !this.justLostKey) this.take();
    this.takeOnAttaching = false;
  }

  refused(code: string): void {
    if (code === "not_writer") this.refusedAt = performance.now();
    this.taking = false;
  }

  forgetRefusal(): void {
    this.refusedAt = Number.NEGATIVE_INFINITY;
  }

  detached(willRetry: boolean): void {
    this.taking = false;
    this.takeOnAttaching &&= willRetry;
    this.state.value = undefined;
  }

  private get justLostKey(): boolean {
    return performance.now() - this.refusedAt <= TYPING_PAUSE_MS;
  }

  private obstacleToTaking(): string | undefined {
    const { viaLink, mayWrite, otherWriter } = this.tab;
    if (viaLink) return "this link is view only.";
    if (!mayWrite.value) return "your key is view only. To type, ask an admin for the operator role.";
    const state = this.state.value;
    if (state === "free" && !this.justLostKey) return undefined;
    this.refusedAt = performance.now();
    if (state === "held") {
      const why = otherWriter.value ? `${otherWriter.value} has control` : "you are observing";
      return `${why}. Choose “Take over” to type.`;
    }
    return state ? "the keys just before it did not arrive. Pause, look, then go on." : "this tab is not attached.";
  }
}
