import { useLayoutEffect, useReducer, useRef } from "preact/hooks";
import { clamp } from "../../terminal/clamp";
import type { Pane } from "../../terminal/pane";
import { type Point, pointOf } from "../../terminal/touch-gestures";
import { cellOf, linesAround, placeAt, select, selection } from "../../terminal/touch-selection";
import { keepFocus } from "./key-bar";
import type { Surface } from "./surface";

const BAR = { height: 46, halfWidth: 100, gap: 12, handles: 32 };
/** A handle held this near an edge scrolls. */
const EDGE_PX = 28;
const EDGE_SCROLL_MS = 60;

/** The handles and buttons of a pane's selection, over the whole stage. */
export function SelectionTools({ pane, surface }: { pane: Pane; surface: Surface }) {
  const layer = useRef<HTMLDivElement>(null);
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useLayoutEffect(() => {
    // Whatever moves a selection changes the pane's elements, or the style of the one around it.
    const observer = new MutationObserver(() => redraw(undefined));
    observer.observe(pane.element, { childList: true, subtree: true });
    if (pane.element.parentElement) observer.observe(pane.element.parentElement, { attributes: true });
    return () => observer.disconnect();
  }, [pane]);

  const { terminal } = pane;
  const span = selection(terminal);
  const room = span && layer.current?.getBoundingClientRect();
  if (!span || !room) return <div ref={layer} class="selection-tools" />;

  const [first, last] = [cellOf(terminal, span.start), cellOf(terminal, span.end - 1)];
  const above = first.top - room.top - BAR.gap - BAR.height;
  const middle = (first.top === last.top ? (first.left + last.right) / 2 : room.left + room.width / 2) - room.left;
  const bar = {
    left: `${clamp(middle, BAR.halfWidth, room.width - BAR.halfWidth)}px`,
    top: `${clamp(above >= 0 ? above : last.bottom - room.top + BAR.handles, 0, room.height - BAR.height)}px`,
  };

  function copy() {
    pane.copySelection();
    terminal.clearSelection();
  }

  const shared = { pane, surface, room };
  return (
    <div ref={layer} class="selection-tools">
      <Handle {...shared} end="start" cell={first} />
      <Handle {...shared} end="end" cell={last} />
      <div role="toolbar" aria-label="Selection" style={bar} onMouseDown={keepFocus}>
        <button type="button" onClick={copy}>
          Copy
        </button>
        <button type="button" onClick={() => select(terminal, linesAround(terminal, span))}>
          Whole line
        </button>
      </div>
    </div>
  );
}

interface HandleProps {
  pane: Pane;
  surface: Surface;
  room: DOMRect;
  end: "start" | "end";
  cell: DOMRect;
}

/** For fingers alone: a keyboard and a mouse have their own ways to select. */
function Handle({ pane, surface, room, end, cell }: HandleProps) {
  const drag = useRef<{ grip: Point; finger: Point; timer: number } | undefined>(undefined);
  const release = () => {
    clearInterval(drag.current?.timer);
    drag.current = undefined;
  };
  useLayoutEffect(() => release, []);

  function extend() {
    const { terminal } = pane;
    const span = selection(terminal);
    if (!span || !drag.current) return;
    const { finger, grip } = drag.current;
    const place = placeAt(terminal, { x: finger.x + grip.x, y: finger.y + grip.y });
    if (end === "start") select(terminal, { ...span, start: Math.min(place, span.end - 1) });
    else select(terminal, { ...span, end: Math.max(place, span.start) + 1 });
  }

  function scrollAtEdges({ x, y }: Point, gripY: number) {
    const inward = (at: number, from: number, to: number) => Number(at < from + EDGE_PX) - Number(at > to - EDGE_PX);
    const down = y + gripY < room.top + cell.height ? 1 : Math.min(inward(y, room.top, room.bottom), 0);
    const by = { x: 2 * cell.width * inward(x, room.left, room.right), y: cell.height * down };
    if (by.x === 0 && by.y === 0) return;
    const { buffer, modes } = pane.terminal;
    const programScrolls = buffer.active.type === "alternate" || modes.mouseTrackingMode !== "none";
    if (Math.abs(surface.pan(by)) >= 1 && !programScrolls) pane.scrollBy(-down);
    extend();
  }

  function grab(event: PointerEvent) {
    release();
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    const finger = pointOf(event);
    const grip = { x: cell.x + cell.width / 2 - finger.x, y: cell.y + cell.height / 2 - finger.y };
    const scroll = () => drag.current && drag.current.finger !== finger && scrollAtEdges(drag.current.finger, grip.y);
    drag.current = { finger, grip, timer: setInterval(scroll, EDGE_SCROLL_MS) };
  }

  function move(event: PointerEvent) {
    if (drag.current) drag.current.finger = pointOf(event);
    extend();
  }

  const x = (end === "start" ? cell.left : cell.right) - room.left;
  // At the screen's edge it turns inwards, to stay in reach.
  const leftwards = end === "start" ? x > EDGE_PX : x > room.width - EDGE_PX;
  return (
    <div
      class={`handle ${end}${leftwards ? " leftwards" : ""}`}
      aria-hidden="true"
      style={{ left: `${x}px`, top: `${cell.bottom - room.top}px` }}
      onPointerDown={grab}
      onPointerMove={move}
      onLostPointerCapture={release}
      onMouseDown={keepFocus}
      onContextMenu={keepFocus}
    />
  );
}
