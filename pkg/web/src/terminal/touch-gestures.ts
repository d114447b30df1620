// Tells taps, long presses, drags, flings and pinches apart.

const SLOP_PX = 8;
const LONG_PRESS_MS = 400;
/** A fling has the speed of the drag's last moments. */
const FLING_SAMPLE_MS = 100;
/** A fling slows by a factor of e in this time, as on iOS. */
const FLING_DECAY_MS = 500;
const FLING_SPEED = { least: 0.05, most: 8 }; // px/ms

export interface Point {
  x: number;
  y: number;
}

export interface Gestures {
  /** Reports whether the tap goes on to the terminal, as the mouse events that the browser makes of it. */
  tap(): boolean;
  longPress(at: Point): void;
  undoLongPress(): void;
  /** The finger moves on after a long press. */
  extend(to: Point): void;
  drag(by: Point, at: Point): void;
  /** `scale` counts from the pinch's start. */
  pinch(scale: number, centre: Point): void;
  endPinch(): void;
}

export function pointOf({ clientX, clientY }: MouseEvent): Point {
  return { x: clientX, y: clientY };
}

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

/** Follows the fingers that come down on an element. `begin` says what the first one's gestures do, if anything. */
export class TouchTracker {
  private readonly fingers = new Map<number, Point>();
  private gestures?: Gestures;
  /** `spent` is a touch that has done its work, and waits for the fingers to lift. */
  private state: "pressed" | "held" | "extending" | "dragging" | "pinching" | "spent" = "spent";
  private trail: (Point & { time: number })[] = [];
  /** A drag that starts nearly straight stays straight. */
  private axes: Point = { x: 1, y: 1 };
  private pinchSpan = 1;
  private pressTimer?: number;
  private flingFrame?: number;
  private muteMouse = false;

  constructor(
    element: HTMLElement,
    private readonly begin: (target: Element) => Gestures | undefined,
    signal: AbortSignal,
  ) {
    const options = { capture: true, signal };
    element.addEventListener("pointerdown", (event) => this.down(event), options);
    // On the window, since the element under a finger may be gone by the time it moves.
    addEventListener("pointermove", (event) => this.move(event), options);
    addEventListener("pointerup", (event) => this.up(event), options);
    addEventListener("pointercancel", (event) => this.up(event), options);
    for (const type of ["mousemove", "mousedown", "mouseup", "click", "contextmenu"]) {
      element.addEventListener(type, (event) => this.mute(event), options);
    }
    // In spite of touch-action, Chrome would run an unseen fling of its own, and spend the next tap on stopping it.
    const claimMove = (event: TouchEvent) => this.gestures && this.state !== "pressed" && event.preventDefault();
    element.addEventListener("touchmove", claimMove, { ...options, passive: false });
    // A fling must not go on sending arrows once the user has turned to something else.
    addEventListener("pointerdown", ({ target }) => element.contains(target as Node) || this.stopFling(), options);
    addEventListener("keydown", () => this.stopFling(), options);
    signal.addEventListener("abort", () => {
      clearTimeout(this.pressTimer);
      this.stopFling();
    });
  }

  private down(event: PointerEvent): void {
    const caughtFling = this.stopFling();
    if (event.isPrimary) {
      this.fingers.clear();
      this.gestures = event.pointerType === "touch" ? this.begin(event.target as Element) : undefined;
      this.muteMouse = this.gestures !== undefined;
    }
    if (!this.gestures || this.fingers.size === 2) return;
    const at = pointOf(event);
    this.fingers.set(event.pointerId, at);
    clearTimeout(this.pressTimer);
    if (this.fingers.size === 2) {
      this.state = "pinching";
      this.pinchSpan = this.span().width;
      this.gestures.pinch(1, this.span().centre);
      return;
    }
    this.state = "pressed";
    this.trail = [{ ...at, time: event.timeStamp }];
    if (caughtFling) this.gestures = { ...this.gestures, tap: () => false };
    this.pressTimer = setTimeout(() => {
      this.state = "held";
      this.gestures?.longPress(at);
    }, LONG_PRESS_MS);
  }

  private move(event: PointerEvent): void {
    if (event.pointerType === "mouse") this.muteMouse = false;
    const from = this.fingers.get(event.pointerId);
    if (!from) return;
    const to = pointOf(event);
    if (this.state === "pressed" || this.state === "held") {
      if (distance(from, to) < SLOP_PX) return;
      clearTimeout(this.pressTimer);
      this.checkLongPress(event);
      this.state = this.state === "held" ? "extending" : "dragging";
      const [across, down] = [Math.abs(to.x - from.x), Math.abs(to.y - from.y)];
      this.axes = { x: Number(2 * across > down), y: Number(2 * down > across) };
    }
    this.fingers.set(event.pointerId, to);
    if (this.state === "extending") this.gestures?.extend(to);
    else if (this.state === "pinching") this.gestures?.pinch(this.span().width / this.pinchSpan, this.span().centre);
    else if (this.state === "dragging") {
      const recent = this.trail.filter(({ time }) => event.timeStamp - time <= FLING_SAMPLE_MS);
      this.trail = [...recent, { ...to, time: event.timeStamp }];
      this.drag(to.x - from.x, to.y - from.y, to);
    }
  }

  private up(event: PointerEvent): void {
    if (!this.fingers.delete(event.pointerId)) return;
    clearTimeout(this.pressTimer);
    this.checkLongPress(event);
    const lifted = event.type === "pointerup";
    if (this.state === "pinching") this.gestures?.endPinch();
    else if (this.state === "pressed" && lifted) this.muteMouse = !this.gestures?.tap();
    else if (this.state === "dragging" && lifted) this.fling(pointOf(event), event.timeStamp);
    this.state = "spent";
  }

  /** On a busy page the timer can overtake the event that should have stopped it. */
  private checkLongPress({ timeStamp }: PointerEvent): void {
    if (this.state !== "held" || timeStamp - (this.trail[0]?.time ?? 0) >= LONG_PRESS_MS / 2) return;
    this.state = "pressed";
    this.gestures?.undoLongPress();
  }

  private drag(x: number, y: number, at: Point): void {
    this.gestures?.drag({ x: x * this.axes.x, y: y * this.axes.y }, at);
  }

  private fling(at: Point, liftTime: number): void {
    const from = this.trail.find(({ time }) => liftTime - time <= FLING_SAMPLE_MS);
    const length = from ? distance(from, at) : 0;
    if (!from || length < SLOP_PX) return;
    let speed = Math.min(length / (liftTime - from.time), FLING_SPEED.most);
    let then = performance.now();
    const step = () => {
      const now = performance.now();
      const slower = speed * Math.exp((then - now) / FLING_DECAY_MS);
      const share = ((speed - slower) * FLING_DECAY_MS) / length;
      [speed, then] = [slower, now];
      this.flingFrame = speed > FLING_SPEED.least ? requestAnimationFrame(step) : undefined;
      this.drag((at.x - from.x) * share, (at.y - from.y) * share, at);
    };
    this.flingFrame = requestAnimationFrame(step);
  }

  /** Reports whether there was one. */
  private stopFling(): boolean {
    if (this.flingFrame === undefined) return false;
    cancelAnimationFrame(this.flingFrame);
    this.flingFrame = undefined;
    return true;
  }

  private span(): { width: number; centre: Point } {
    const [a, b] = [...this.fingers.values()] as [Point, Point];
    return { width: Math.max(distance(a, b), 1), centre: { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 } };
  }

  private mute(event: Event): void {
    const byKeyboard = event.type === "click" && (event as MouseEvent).detail === 0;
    if (!this.muteMouse || byKeyboard) return;
    event.preventDefault();
    event.stopPropagation();
  }
}
