// Turns a terminal's keys and mouse reports into input for its pane.
import type { Terminal } from "@xterm/xterm";
import type { ModifiedKey } from "../api/frames";
import { isApple } from "../state/browser";
import { translateKey } from "./keys";
import { IME_KEY_CODE, isTerminalField } from "./soft-keyboard";

export const LEAVE_HINT = "Ctrl+Shift+F6 moves the keyboard out of the terminal.";
export const SEARCH_KEYS = isApple ? "⌘F" : "Ctrl+Shift+F";

// xterm.js also sends these unprompted, whenever a snapshot turns the mode on. Focus is for tmux to report.
const FOCUS_REPORTS = ["\x1b[I", "\x1b[O"];

/** Tabs that began outside a terminal are a way through the page, and no attempt to type. */
let tabbingThroughPage = false;
function followTabbing(event: KeyboardEvent | PointerEvent): void {
  const key = "key" in event ? event.key : undefined;
  if (key !== "Shift") tabbingThroughPage = key === "Tab" && (tabbingThroughPage || !isTerminalField(event.target));
}
for (const type of ["keydown", "pointerdown"] as const) addEventListener(type, followTabbing, { capture: true });

export interface InputSink {
  isWriter(): boolean;
  couldTakeControl(): boolean;
  /** These two may take control, or tell the user why not. */
  type(keys: string): void;
  typeModified(key: ModifiedKey): void;
  /** For what is no attempt to type: only the writer's is sent. */
  report(report: string | Uint8Array): void;
  hasSelection(): boolean;
  copy(): void;
  turnPages(pages: number): void;
}

export function connectInput(terminal: Terminal, sink: InputSink): void {
  terminal.onData((data) => {
    if (isMouseReport(data)) sink.report(data);
    else if (data && !FOCUS_REPORTS.includes(data)) sink.type(data);
  });
  terminal.onBinary((report) => sink.report(Uint8Array.from(report, (char) => char.charCodeAt(0))));

  terminal.attachCustomKeyEventHandler((event) => {
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return true;
    const action = pageShortcut(event, sink) ?? translated(event, sink);
    if (action) {
      event.preventDefault();
      if (event.type === "keydown") action();
      return false;
    }
    if (event.key !== "Tab") return true;
    const typed = sink.isWriter() || (sink.couldTakeControl() && !tabbingThroughPage);
    // In screen reader mode, xterm.js would let it move the focus too.
    if (typed) event.preventDefault();
    return typed;
  });
}

function isMouseReport(sent: string): boolean {
  return sent.startsWith("\x1b[<") || sent.startsWith("\x1b[M");
}

export function isInPane({ target }: Event): boolean {
  return target instanceof Element && target.closest("[data-pane]") !== null;
}

export function isSearchKey({ key, ctrlKey, shiftKey, altKey, metaKey }: KeyboardEvent): boolean {
  return key.toLowerCase() === "f" && !altKey && (isApple && metaKey ? !ctrlKey && !shiftKey : ctrlKey && shiftKey);
}

/** The action for a key that belongs to the page rather than the program. */
function pageShortcut(event: KeyboardEvent, sink: InputSink): (() => void) | undefined {
  const { key, ctrlKey, shiftKey, metaKey } = event;
  if (event.altKey) return undefined;
  if (shiftKey && !ctrlKey && key === "PageUp") return () => sink.turnPages(-1);
  if (shiftKey && !ctrlKey && key === "PageDown") return () => sink.turnPages(1);
  if (shiftKey && ctrlKey && key === "F6") return () => document.querySelector<HTMLElement>("[data-control]")?.focus();
  if (key.toLowerCase() !== "c") return undefined;
  // The writer's plain Ctrl+C must always interrupt.
  const copies = ctrlKey ? shiftKey || (!sink.isWriter() && sink.hasSelection()) : metaKey && isApple;
  return copies ? () => sink.copy() : undefined;
}

function translated(event: KeyboardEvent, sink: InputSink): (() => void) | undefined {
  const key = translateKey(event);
  if (key === undefined) return undefined;
  return () => (typeof key === "string" ? sink.type(key) : sink.typeModified(key));
}
