// Turns a terminal's keys, mouse reports and pastes into input for its pane.
import type { Terminal } from "@xterm/xterm";
import type { InputKind } from "../api/frames";

export const LEAVE_HINT = "Ctrl+Shift+F6 moves the keyboard out of the terminal.";

// xterm.js also sends these unprompted, whenever a snapshot turns the mode on. Focus is for tmux to report.
const FOCUS_REPORTS = ["\x1b[I", "\x1b[O"];
const MOUSE_REPORT_PREFIX = "\x1b[<";

const utf8 = new TextEncoder();

export interface InputSink {
  accepts(): boolean;
  /** Sends the bytes, or tells the user why not. */
  send(kind: InputKind, bytes: Uint8Array): void;
}

export function connectInput(terminal: Terminal, element: HTMLElement, sink: InputSink): void {
  // An observer's mouse is dropped quietly, since moving it is no attempt to type.
  terminal.onData((data) => {
    if (FOCUS_REPORTS.includes(data) || (data.startsWith(MOUSE_REPORT_PREFIX) && !sink.accepts())) return;
    sink.send("keys", utf8.encode(data));
  });
  terminal.onBinary((report) => {
    const bytes = Uint8Array.from(report, (char) => char.charCodeAt(0));
    if (sink.accepts()) sink.send("keys", bytes);
  });
  terminal.attachCustomWheelEventHandler(() => sink.accepts());

  terminal.attachCustomKeyEventHandler((event) => {
    const shortcut = pageShortcut(event, terminal, sink.accepts());
    if (!shortcut) return sink.accepts() || event.key !== "Tab";
    event.preventDefault();
    if (event.type === "keydown") shortcut();
    return false;
  });

  // Captured before xterm.js sees it: only tmux knows for sure whether the program wants it bracketed.
  const paste = (event: ClipboardEvent) => {
    event.preventDefault();
    event.stopPropagation();
    // tmux turns each LF into CR, so CRLF would press Enter twice.
    const text = event.clipboardData?.getData("text/plain").replaceAll("\r\n", "\n");
    if (!text) return;
    terminal.scrollToBottom();
    sink.send("paste", utf8.encode(text));
  };
  element.addEventListener("paste", paste, { capture: true });
}

/** The action for a key that belongs to the page rather than the program. */
function pageShortcut(event: KeyboardEvent, terminal: Terminal, typing: boolean): (() => void) | undefined {
  if (!event.ctrlKey || event.altKey || event.metaKey) return undefined;
  if (event.shiftKey && event.key === "F6") return () => document.querySelector<HTMLElement>("[data-control]")?.focus();
  // The writer's plain Ctrl+C must always interrupt.
  if (event.key.toLowerCase() === "c" && terminal.hasSelection() && (event.shiftKey || !typing)) {
    return () => document.execCommand("copy");
  }
  return undefined;
}
