import { signal } from "@preact/signals";
import type { Layout } from "../api/frames";
import type { Mark, WindowOverview } from "../api/overview";
import type { Tab } from "./tab";

/** Which of an open session's windows need the user. */
export class TabMarks {
  readonly byWindow = signal(new Map<string, Mark>());
  /** The windows on which tmux's bell flag is up. An observer's look does not lower it. */
  private flagged = new Set<string>();
  private changedAt = 0;

  constructor(private readonly tab: Tab) {}

  /** Reports whether it is news. */
  raise(window: string, mark: Mark): boolean {
    const standing = this.byWindow.value.get(window);
    if (standing && standing.reason !== "quiet" && (mark.reason === "bell" || mark.text === standing.text))
      return false;
    this.change((marks) => marks.set(window, mark));
    return true;
  }

  /** Tells the server too, so that the mark goes on every device. A viewer clears only their own. */
  clear(window: string): void {
    if (this.tab.mayWrite.peek()) this.tab.send({ type: "seen", window });
    if (this.byWindow.value.has(window)) this.change((marks) => marks.delete(window));
  }

  followLayout({ windows }: Layout): void {
    const was = this.flagged;
    this.flagged = new Set(windows.filter(({ bell }) => bell).map(({ id }) => id));
    for (const id of this.flagged) if (!was.has(id)) this.raise(id, { reason: "bell" });
    for (const id of this.byWindow.value.keys()) {
      const over = (was.has(id) && !this.flagged.has(id)) || !windows.some((window) => window.id === id);
      if (over) this.change((marks) => marks.delete(id));
    }
  }

  /** The server knows more, unless its answer is older than what this tab has heard. */
  followOverview(windows: WindowOverview[], askedAt: number): void {
    if (askedAt < this.changedAt) return;
    this.byWindow.value = new Map(windows.flatMap(({ id, needs_you }) => (needs_you ? [[id, needs_you]] : [])));
  }

  private change(edit: (marks: Map<string, Mark>) => void): void {
    const marks = new Map(this.byWindow.value);
    edit(marks);
    this.changedAt = Date.now();
    this.byWindow.value = marks;
  }
}
