import type { Terminal } from "@xterm/xterm";
import { coreOf } from "../internals";
import type { Guess } from "./guess";
import { DEFAULT, RGB } from "./row";

/** Draws a guess over a terminal's screen. Places are shares of that, so they follow its font and any scaling. */
export class Overlay {
  private element?: HTMLElement;

  constructor(private readonly terminal: Terminal) {}

  draw(guess?: Guess): void {
    this.element?.remove();
    this.element = guess && this.build(guess);
    if (this.element) this.terminal.element?.querySelector(".xterm-screen")?.append(this.element);
  }

  private build({ x, y, cells, cursor }: Guess): HTMLElement {
    const { cols, rows, options } = this.terminal;
    const row = Object.assign(document.createElement("div"), { className: "predictions", ariaHidden: "true" });
    Object.assign(row.style, {
      top: `${(100 * y) / rows}%`,
      height: `${100 / rows}%`,
      fontSize: `${options.fontSize}px`,
      color: options.theme?.foreground,
    });
    row.style.setProperty("--cursor", options.theme?.cursor ?? "");
    const shape = coreOf(this.terminal).coreService.decPrivateModes.cursorStyle ?? "block";
    for (const [at, { text, fg, bg, dim, predicted }] of cells.entries()) {
      if (text === "") continue;
      const span = row.appendChild(Object.assign(document.createElement("span"), { textContent: text }));
      span.style.left = `${(100 * (x + at)) / cols}%`;
      span.style.width = `${(cells[at + 1]?.text === "" ? 200 : 100) / cols}%`;
      if (x + at === cursor) span.dataset.cursor = shape;
      if (span.dataset.cursor !== "block") {
        paint(span, "fg", fg);
        paint(span, "bg", bg);
        span.classList.toggle("dim", dim);
      }
      span.toggleAttribute("data-prediction", !!predicted);
    }
    return row;
  }
}

/** The palette's classes are xterm.js's own. */
function paint(span: HTMLElement, part: "fg" | "bg", colour: number): void {
  if (colour >= RGB) span.style[part === "fg" ? "color" : "backgroundColor"] = `#${colour.toString(16).slice(1)}`;
  else if (colour !== DEFAULT) span.classList.add(`xterm-${part}-${colour}`);
}
