// Decides whose the mouse is: the program's, the selection's or the history's.
import type { Terminal } from "@xterm/xterm";
import { isApple } from "../state/browser";

export type ClientPoint = Pick<MouseEvent, "clientX" | "clientY">;

export interface MouseTarget {
  terminal(): Terminal;
  /** The program asked for the mouse, and may be sent it. */
  programHasMouse(): boolean;
  /** Reports whether there was anywhere to go. */
  scroll(rows: number, at: ClientPoint, intoHistory: boolean): boolean;
  /** `extending` keeps the selection that there is. */
  dragStarted(extending: boolean): void;
  dragEnded(): void;
}

export function connectMouse(element: HTMLElement, target: MouseTarget): void {
  const on = <Type extends keyof HTMLElementEventMap>(type: Type, hear: (event: HTMLElementEventMap[Type]) => void) => {
    const listener = (event: HTMLElementEventMap[Type]) => (event.target as Element).closest(".xterm") && hear(event);
    element.addEventListener(type, listener, { capture: true, passive: false });
  };

  on("mousedown", (event) => {
    const onLink = (event.ctrlKey || event.metaKey) && element.querySelector(".xterm-cursor-pointer");
    if (event.button !== 0 || (target.programHasMouse() && !event.shiftKey && !(isApple && event.altKey) && !onLink))
      return;
    const tracking = target.terminal().modes.mouseTrackingMode !== "none";
    target.dragStarted(event.shiftKey && !tracking);
    // The one key by which xterm.js selects in spite of a program.
    if (tracking) Object.defineProperty(event, isApple ? "altKey" : "shiftKey", { value: true });
    whenReleased(() => target.dragEnded());
  });

  // xterm.js takes a report for input, which ends a selection.
  on("mousemove", (event) => {
    const { modes } = target.terminal();
    if (!event.buttons && modes.mouseTrackingMode === "any" && target.terminal().hasSelection())
      event.stopPropagation();
  });

  let carry = 0;
  on("wheel", (event) => {
    if (target.programHasMouse() && !event.shiftKey && !event.ctrlKey) return;
    event.stopPropagation();
    // Some systems turn Shift+wheel sideways. Ctrl+wheel zooms.
    const delta = event.deltaY || (event.shiftKey ? event.deltaX : 0);
    const sideways = Math.abs(event.deltaX) > Math.abs(delta);
    if (event.ctrlKey || sideways || stageCanScroll(element, delta)) return;
    const { rows, element: screen } = target.terminal();
    const rowsPerUnit = [rows / (screen?.offsetHeight || 1), 1, rows][event.deltaMode] ?? 1;
    carry = (carry * delta > 0 ? carry : 0) + delta * rowsPerUnit;
    const whole = Math.trunc(carry);
    carry -= whole;
    if (whole === 0 || target.scroll(whole, event, event.shiftKey)) event.preventDefault();
  });
}

/** After xterm.js has heard of it, or the window has lost the mouse. */
function whenReleased(then: () => void): void {
  const listening = new AbortController();
  const release = () => {
    listening.abort();
    then();
  };
  for (const type of ["mouseup", "blur", "contextmenu"]) addEventListener(type, release, { signal: listening.signal });
}

/** A window that is larger than the viewport shows the rest of the pane first. */
function stageCanScroll(pane: HTMLElement, delta: number): boolean {
  const stage = pane.closest(".stage");
  if (!stage || stage.scrollHeight <= stage.clientHeight) return false;
  const [inner, outer] = [pane.getBoundingClientRect(), stage.getBoundingClientRect()];
  return delta < 0 ? inner.top < outer.top - 1 : inner.bottom > outer.bottom + 1;
}

/** Has xterm.js report turns of the wheel, since only it knows the encoding that the program chose. */
export function turnWheel(terminal: Terminal, turns: number, at?: ClientPoint): void {
  const box = terminal.element?.getBoundingClientRect() ?? new DOMRect();
  const { clientX, clientY } = at ?? { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2 };
  const turn = { clientX, clientY, deltaY: Math.sign(turns), deltaMode: WheelEvent.DOM_DELTA_LINE };
  for (let left = Math.abs(turns); left > 0; left--) terminal.element?.dispatchEvent(new WheelEvent("wheel", turn));
}
