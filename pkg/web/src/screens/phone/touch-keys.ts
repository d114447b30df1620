import { signal } from "@preact/signals";
import type { Tab } from "../../state/tab";
import { keyboardUp } from "../../state/viewport";
import type { Pane } from "../../terminal/pane";
import { isTerminalField, SoftKeyboard, type Typist } from "../../terminal/soft-keyboard";
import { firstCell } from "../../terminal/touch-selection";

const KEY_CODES = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Escape: 27,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
};
export type NamedKey = keyof typeof KEY_CODES;

const CONTROL_ALIASES: Record<string, string> = { " ": "\0", "/": "\x1f", "-": "\x1f", "?": "\x7f" };

function withControl(character: string): string {
  if (/^[@-_a-z]$/.test(character)) return String.fromCharCode(character.charCodeAt(0) & 0x1f);
  return CONTROL_ALIASES[character] ?? character;
}

/** What is typed into a tab by touch: the on-screen keyboard, the key bar, and the modifiers that they share. */
export class TouchKeys implements Typist {
  readonly ctrl = signal(false);
  readonly alt = signal(false);
  /** The user has asked for the keyboard. Without this, every move of the focus would cover half the screen. */
  readonly keyboardWanted = signal(false);
  /** Counts what is typed, for a view that follows the cursor. */
  readonly strokes = signal(0);
  readonly softKeyboard = new SoftKeyboard(this);

  constructor(private readonly tab: Tab) {}

  get pane(): Pane | undefined {
    return this.tab.panes.get(this.tab.activePane.value?.id ?? "");
  }

  /** Must be called during a tap, since no phone shows its keyboard at another time. */
  raiseKeyboard(pane = this.pane): void {
    if (!this.tab.onlyLooks.value) {
      this.keyboardWanted.value = true;
      this.setInputMode(pane?.live.textarea);
      // Only a field that newly gets the focus brings it up.
      if (!keyboardUp.value) pane?.live.blur();
    }
    pane?.live.focus();
  }

  /** A terminal asks for the keyboard from a tap until that is put away, and never while another has control. */
  setInputMode(field: EventTarget | null | undefined): void {
    const wanted = this.keyboardWanted.value && !this.tab.onlyLooks.value;
    if (isTerminalField(field)) field.inputMode = wanted ? "text" : "none";
  }

  toggleKeyboard(): void {
    if (keyboardUp.value) (document.activeElement as HTMLElement | null)?.blur();
    else if (!this.tab.onlyLooks.value || this.tab.control.claim()) this.raiseKeyboard();
  }

  /** The terminal encodes it, as it does a real key, in whatever mode the program has set. */
  press(key: NamedKey, shiftKey = false): void {
    // An observer's real Tab may move the focus. This one can only be meant for the program.
    if (key === "Tab" && !this.tab.control.claim()) return;
    const init = { key, code: key, keyCode: KEY_CODES[key], shiftKey, ...this.spendModifiers() };
    this.pane?.live.textarea?.dispatchEvent(new KeyboardEvent("keydown", { ...init, cancelable: true }));
  }

  type(character: string): boolean {
    const { ctrlKey, altKey } = this.spendModifiers();
    this.pane?.live.input((altKey ? "\x1b" : "") + (ctrlKey ? withControl(character) : character));
    return this.tab.control.acceptsInput();
  }

  paste(text: string): void {
    this.softKeyboard.finish();
    this.spendModifiers();
    this.pane?.paste(text);
  }

  cursorStyle(): Partial<CSSStyleDeclaration> {
    const terminal = this.pane?.live;
    if (!terminal) return {};
    const { width, height } = firstCell(terminal);
    const { cursorX, cursorY } = terminal.buffer.active;
    const x = cursorX + (this.pane?.predictions.ahead ?? 0);
    return { left: `${x * width}px`, top: `${cursorY * height}px`, fontSize: `${terminal.options.fontSize}px` };
  }

  inChord(): boolean {
    return this.ctrl.value || this.alt.value;
  }

  takeKey({ key, shiftKey }: KeyboardEvent): boolean {
    this.strokes.value++;
    if (!this.inChord()) return false;
    if (key in KEY_CODES) this.press(key as NamedKey, shiftKey);
    else if (key.length === 1) this.type(key);
    else return false;
    return true;
  }

  private spendModifiers(): { ctrlKey: boolean; altKey: boolean } {
    const held = { ctrlKey: this.ctrl.value, altKey: this.alt.value };
    this.ctrl.value = this.alt.value = false;
    this.strokes.value++;
    return held;
  }
}
