import { h, render } from "preact";
import { Bar } from "./bar";
import type { Reader } from "./reader";

/** Draws a pane's bar at once, so that the keys after `/` already find its field. */
export class BarHost {
  readonly element = Object.assign(document.createElement("div"), { className: "history-bar-host" });

  constructor(private readonly backToLive: () => void) {}

  get field(): HTMLInputElement | null {
    return this.element.querySelector("input");
  }

  show(reader?: Reader): void {
    render(h(Bar, { reader, backToLive: this.backToLive }), this.element);
    this.dodge(reader?.view.terminal.element?.querySelector(".marks .cursor, .marks .current"));
  }

  startTyping(): void {
    this.field?.focus();
    this.field?.select();
  }

  hide(): void {
    render(null, this.element);
  }

  /** Moves to the top of the pane while it would hide the mark that the user is after. */
  private dodge(mark: Element | null | undefined): void {
    this.element.classList.remove("raised");
    if (!mark) return;
    const [own, other] = [this.element.getBoundingClientRect(), mark.getBoundingClientRect()];
    this.element.classList.toggle("raised", other.bottom > own.top && other.right > own.left);
  }
}
