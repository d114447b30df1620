// Reads an on-screen keyboard, which edits a terminal's hidden field rather than pressing keys.
//
// xterm.js assumes that such edits only append. When a keyboard reopens or corrects a word, it sends the word
// again, or the whole field. So it sees none of them here: each is sent as the backspaces and characters that
// turn what the program has into what the field holds.

export const IME_KEY_CODE = 229;
const MODIFIER_KEYS = ["Shift", "Control", "Alt", "Meta", "CapsLock"];
/** Some keyboards compose every word, and a program may be waiting for one letter. */
const COMPOSITION_REST_MS = 500;
/** Keyboards insert their clipboard as if it were typed. */
const LONGEST_TYPED = 200;

export interface Typist {
  /** Reports whether the character was sent. */
  type(character: string): boolean;
  paste(text: string): void;
  /** Places text at the cursor, within the terminal's screen. */
  cursorStyle(): Partial<CSSStyleDeclaration>;
  /** The next character is part of a chord, and cannot wait for its word. */
  inChord(): boolean;
  /** Reports whether it has dealt with a real key, which xterm.js otherwise gets. */
  takeKey(event: KeyboardEvent): boolean;
}

export function isTerminalField(target: EventTarget | null | undefined): target is HTMLTextAreaElement {
  return target instanceof HTMLTextAreaElement && target.matches(".xterm-helper-textarea");
}

export class SoftKeyboard {
  private field?: HTMLTextAreaElement;
  /** The field's text after the last edit, and the part of it that the program has. */
  private seen = "";
  private sent = "";
  /** A key that is down, and that xterm.js sends itself. */
  private realKey?: KeyboardEvent;
  private restTimer?: number;
  private readonly preview = Object.assign(document.createElement("span"), { className: "composing" });

  constructor(private readonly typist: Typist) {}

  /** Takes over the fields of all terminals within an element. */
  listen(element: HTMLElement, signal: AbortSignal): void {
    const on = <Type extends keyof HTMLElementEventMap>(
      type: Type,
      hear: (event: HTMLElementEventMap[Type]) => void,
    ) => {
      const listener = (event: HTMLElementEventMap[Type]) => {
        const field = event.target;
        if (!isTerminalField(field) || (type === "keydown" && !event.isTrusted)) return;
        if (field !== this.field) this.forget();
        this.field = field;
        if (/^(composition|input)/.test(type)) event.stopPropagation();
        hear(event);
      };
      element.addEventListener(type, listener, { capture: true, signal });
    };
    const keyIsUp = () => {
      this.realKey = undefined;
    };
    on("keydown", (event) => this.keyDown(event));
    on("keyup", keyIsUp);
    on("compositionstart", () => {
      keyIsUp();
      this.dropForeignText();
    });
    on("compositionupdate", keyIsUp);
    on("beforeinput", (event) => this.beforeEdit(event));
    on("input", (event) => this.edited(event as InputEvent));
    on("compositionend", () => this.flush());
    on("focusout", () => {
      keyIsUp();
      this.finish();
    });
    signal.addEventListener("abort", () => this.forget());
  }

  /** Sends what is being composed, and starts afresh: after any other input, the field no longer mirrors the line. */
  finish(): void {
    this.flush();
    this.forget();
  }

  private keyDown(event: KeyboardEvent): void {
    this.realKey = undefined;
    this.dropForeignText();
    if (event.keyCode === IME_KEY_CODE || event.key === "Unidentified") event.stopPropagation();
    else if (!MODIFIER_KEYS.includes(event.key)) {
      this.finish();
      this.realKey = event;
      if (!this.typist.takeKey(event)) return;
      event.preventDefault();
      event.stopPropagation();
    }
  }

  /** xterm.js also puts selections in the field. */
  private dropForeignText(): void {
    if (this.field?.value !== this.seen) this.forget();
  }

  private editIsRealKey(): boolean {
    return this.realKey?.defaultPrevented === false;
  }

  private beforeEdit(event: InputEvent): void {
    this.dropForeignText();
    if (this.editIsRealKey()) return;
    const text = event.inputType === "insertText" ? (event.data ?? "") : "";
    if (text.length > LONGEST_TYPED || (text.length > 1 && /[\r\n]/.test(text))) {
      event.preventDefault();
      this.typist.paste(text);
    } else if (event.inputType === "deleteContentBackward" && this.seen === "") {
      event.preventDefault();
      this.typist.type("\x7f");
    }
  }

  private edited({ isComposing }: InputEvent): void {
    if (!this.field) return;
    this.seen = this.field.value;
    if (this.editIsRealKey()) this.forget();
    else if (this.typist.inChord() || this.seen.endsWith("\n")) this.finish();
    else if (!isComposing || this.sent.startsWith(this.seen)) this.flush();
    else this.hold(this.field);
  }

  /** Shows an unfinished word at the cursor. */
  private hold(field: HTMLTextAreaElement): void {
    const word = this.change().added.join("");
    Object.assign(this.preview.style, this.typist.cursorStyle());
    this.preview.textContent = word;
    field.after(this.preview);
    clearTimeout(this.restTimer);
    // Other scripts are composed because they have to be, and are of no use unfinished.
    if (/^[ -~]*$/.test(word)) this.restTimer = setTimeout(() => this.flush(), COMPOSITION_REST_MS);
  }

  private change(): { removed: number; added: string[] } {
    const [before, after] = [[...this.sent], [...this.seen]];
    let kept = 0;
    while (kept < before.length && before[kept] === after[kept]) kept++;
    return { removed: before.length - kept, added: after.slice(kept) };
  }

  private flush(): void {
    const { removed, added } = this.change();
    this.sent = this.seen;
    this.dropPreview();
    const characters = [..."\x7f".repeat(removed), ...added.map((character) => character.replace("\n", "\r"))];
    // What was refused is not in the line, so no correction may erase it from there.
    if (!characters.every((character) => this.typist.type(character))) this.forget();
  }

  private forget(): void {
    this.seen = this.sent = "";
    this.dropPreview();
    if (this.field?.value) this.field.value = "";
  }

  private dropPreview(): void {
    clearTimeout(this.restTimer);
    this.preview.remove();
  }
}
