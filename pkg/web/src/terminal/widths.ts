import { Unicode11Addon } from "@xterm/addon-unicode11";
import type { IUnicodeVersionProvider, Terminal } from "@xterm/xterm";

type Width = 0 | 1 | 2;

// Starts past the regional indicators, which are one cell each.
const FIRST_PICTOGRAPH = 0x1f300;
const EMOJI = /\p{Emoji_Presentation}/u;
const JOINER = 0x200d;
const EMOJI_SELECTOR = 0xfe0f;
// From 3.6, tmux joins a skin tone to only these.
const TAKES_TONE = /[👋-👐👦-👩👮👰-👸👼💁-💃💅-💇💪🕵🕺🖐🖕🖖🙅-🙇🙋-🙏🚴-🚶🤦🤷-🤹🤽🤾🦵🦶🦸🦹🧍-🧏🧑-🧟]/u;

// What is remembered of the cell before: its size in bytes, what it began with, and whether a joiner ends it.
const BYTES = 0x3f;
const KIND = 0xc0;
const [FLAG_LETTER, TONE, PERSON] = [0x40, 0x80, 0xc0];
const OPEN = 0x100;

let unicode11: IUnicodeVersionProvider;
// The addon does not export its provider; it only registers it.
const register = (table: IUnicodeVersionProvider) => {
  unicode11 = table;
};
new Unicode11Addon().activate({ unicode: { register } } as Terminal);

/** The table lacks the emoji added since Unicode 11, so the browser is asked about those. */
const guess = (code: number): Width => (code >= FIRST_PICTOGRAPH && isEmoji(code) ? 2 : unicode11.wcwidth(code));

/** How one tmux lays characters out in cells. The server says; until then, these are guesses. */
export class Widths {
  /** The x of tmux 3.x. */
  minor = 4;
  selectorWidens = true;
  private readonly told = new Map<number, Width>();

  /** Makes a terminal follow these. */
  serve(terminal: Terminal): void {
    terminal.unicode.register({
      version: "tmux",
      wcwidth: (code) => this.of(code),
      charProperties: (code, before) => this.properties(code, before),
    });
    terminal.unicode.activeVersion = "tmux";
  }

  /** Takes a list such as `270c:2,301:0`, and reports whether any width was not the one in use. */
  learn(list: string): boolean {
    let changed = false;
    for (const [, hex = "", cells] of list.matchAll(/(\w+):([012])/g)) {
      const [code, width] = [Number.parseInt(hex, 16), Number(cells) as Width];
      changed ||= width !== this.of(code);
      this.told.set(code, width);
    }
    return changed;
  }

  of(code: number): Width {
    return code < 0x7f ? 1 : (this.told.get(code) ?? guess(code));
  }

  /** xterm.js packs a state of ours, the cell's width, and whether the character joins the cell before. */
  private properties(code: number, before: number): number {
    const [cell, cellWidth] = [before >> 3, (before >> 1) & 3];
    const bytes = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    const [width, kind] = [this.of(code), kindOf(code)];
    if (bytes > 1 && cellWidth > 0) {
      const fits = (cell & BYTES) + bytes <= (this.minor >= 6 ? 32 : 21);
      const modifies = fits && this.modifies(kind, cell);
      if (width === 0 || modifies || (fits && this.minor >= 3 && cell & OPEN)) {
        const widens = modifies || (code === EMOJI_SELECTOR && this.selectorWidens);
        const state = (cell & KIND) | Math.min((cell & BYTES) + bytes, BYTES) | (code === JOINER ? OPEN : 0);
        return (state << 3) | ((widens ? 2 : cellWidth) << 1) | 1;
      }
    }
    return ((kind | bytes) << 3) | (width << 1);
  }

  private modifies(kind: number, cell: number): boolean {
    if (this.minor < 4) return false;
    if (this.minor < 6) return (kind === FLAG_LETTER || kind === TONE) && (cell & BYTES) > 1;
    const first = cell & KIND;
    if (kind === FLAG_LETTER) return first === FLAG_LETTER && (this.minor === 6 || (cell & BYTES) < 8);
    return (kind === TONE && first === PERSON) || (kind === PERSON && first === TONE);
  }
}

function kindOf(code: number): number {
  if (code < 0x1f1e6) return 0;
  if (code <= 0x1f1ff) return FLAG_LETTER;
  if (code >= 0x1f3fb && code <= 0x1f3ff) return TONE;
  return code <= 0x1f9df && TAKES_TONE.test(String.fromCodePoint(code)) ? PERSON : 0;
}

function isEmoji(code: number): boolean {
  return code <= 0x10ffff && EMOJI.test(String.fromCodePoint(code));
}
