import type { Terminal } from "@xterm/xterm";
import { Overlay } from "./overlay";
import { Predictor } from "./predictor";
import { screenOf } from "./screen";

/** Predictive echo for one terminal, which it only reads. */
export class Predictions {
  /** How many columns the predicted cursor is ahead of the terminal's. */
  ahead = 0;
  private readonly overlay: Overlay;
  private predictor?: Predictor;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly terminal: Terminal,
    private readonly width: (code: number) => number,
  ) {
    this.overlay = new Overlay(terminal);
    terminal.onResize(() => this.interrupt());
    terminal.onWriteParsed(() => {
      this.predictor?.parsed(performance.now());
      this.draw();
    });
  }

  enable(on: boolean): void {
    if (on) this.predictor ??= new Predictor(screenOf(this.terminal, this.width));
    else this.predictor = undefined;
    this.draw();
  }

  /** Takes what was sent to the program. A paste or a modified key is not `plain`. */
  sent(text: string, plain: boolean): void {
    this.predictor?.sent(text, plain, performance.now());
    this.draw();
  }

  /** Hides them until a fresh character has echoed. */
  interrupt(): void {
    this.predictor?.interrupt();
    this.draw();
  }

  private draw(): void {
    const now = performance.now();
    const shown = this.predictor?.shown(now);
    this.ahead = shown?.ahead ?? 0;
    this.overlay.draw(shown);
    clearTimeout(this.timer);
    if (shown) this.timer = setTimeout(() => this.draw(), Math.ceil(shown.until - now));
  }
}
