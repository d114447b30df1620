// A real terminal and a predictor, at one end of a simulated link to a program. Time is simulated too.
import { Terminal } from "@xterm/xterm";
import { Predictor } from "../src/terminal/predict/predictor";
import { screenOf } from "../src/terminal/predict/screen";

export const COLS = 40;

export function newTerminal() {
  return new Terminal({ cols: COLS, rows: 4, scrollback: 0, allowProposedApi: true, logLevel: "off" });
}

export const parse = (terminal, output) => terminal._core.writeSync(output);

export function contents({ rows, buffer: { active } }) {
  const lines = Array.from({ length: rows }, (_, y) => active.getLine(y).translateToString(true));
  return { lines, x: active.cursorX, y: active.cursorY };
}

export class FarTerminal {
  now = 0;
  terminal = newTerminal();
  screen = screenOf(this.terminal, (code) => (code > 0x3000 ? 2 : 1));
  predictor = new Predictor(this.screen);
  /** How long a message takes, either way. */
  delay = () => 50;
  program = (key) => this.print(key);
  /** Hears each output as it arrives, and returns what to parse. */
  arrive = (output) => output;
  check = () => {};
  #events = [];
  #due = { up: 0, down: 0 };

  constructor(screen = "$ ") {
    parse(this.terminal, screen);
  }

  get guess() {
    return this.predictor.shown(this.now);
  }

  get predicted() {
    return (this.guess?.cells ?? []).map((cell) => (cell.predicted ? cell.text : "")).join("");
  }

  /** The cursor's row as the user sees it, with a bar for the cursor. */
  get seen() {
    const { cells, x } = this.screen.row();
    const guess = this.guess;
    if (guess) cells.splice(guess.x, guess.cells.length, ...guess.cells);
    const texts = cells.map(({ text }) => text);
    return texts
      .toSpliced(guess?.cursor ?? x, 0, "|")
      .join("")
      .trimEnd();
  }

  after(ms, action) {
    const at = this.now + ms;
    this.#events.splice(this.#events.findLastIndex((event) => event.at <= at) + 1, 0, { at, action });
  }

  wait(ms) {
    const end = this.now + ms;
    while (this.#events[0]?.at <= end) {
      const { at, action } = this.#events.shift();
      this.now = at;
      action();
      this.check();
    }
    this.now = end;
    return this;
  }

  /** Waits `pause` after each key. */
  type(keys, pause = 0) {
    for (const key of keys) {
      this.predictor.sent(key, true, this.now);
      this.#carry("up", () => this.program(key));
      this.check();
      this.wait(pause);
    }
    return this;
  }

  print(output) {
    this.#carry("down", () => {
      const bytes = this.arrive(output);
      if (!bytes) return;
      parse(this.terminal, bytes);
      this.predictor.parsed(this.now);
    });
  }

  #carry(way, action) {
    this.#due[way] = Math.max(this.#due[way] + 0.001, this.now + this.delay());
    this.after(this.#due[way] - this.now, action);
  }
}
