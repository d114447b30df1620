import type { RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

// Long enough for a finger that has scrolled to come down again.
const HOLD_AFTER_TOUCH_MS = 2_500;

/**
 * Returns the items, in their earlier order while a pointer or the keyboard is on the list.
 * Meanwhile new items go last, and those that have gone keep their place.
 */
export function useSteadyOrder<Item extends { key: string }>(list: RefObject<HTMLElement | null>, items: Item[]) {
  const shown = useRef<Item[]>([]);
  const held = useHeld(list);
  const fresh = new Map(items.map((item) => [item.key, item]));
  const earlier = held ? shown.current.map((item) => [item.key, item] as const) : [];
  shown.current = [...new Map([...earlier, ...fresh]).values()];
  return shown.current.map((item) => ({ item, gone: !fresh.has(item.key) }));
}

function useHeld(list: RefObject<HTMLElement | null>): boolean {
  const [hovered, setHovered] = useState(false);
  const [touched, setTouched] = useState(false);
  const [focused, setFocused] = useState(false);
  useEffect(() => {
    const element = list.current;
    if (!element) return;
    const listening = new AbortController();
    const options = { passive: true, signal: listening.signal };
    let timer: number | undefined;
    const touch = ({ touches }: TouchEvent) => {
      clearTimeout(timer);
      setTouched(true);
      if (touches.length === 0) timer = setTimeout(() => setTouched(false), HOLD_AFTER_TOUCH_MS);
    };
    for (const type of ["touchstart", "touchend", "touchcancel"] as const)
      element.addEventListener(type, touch, options);
    // A pointer that was merely left where the list has appeared is not aiming at anything.
    element.addEventListener("pointermove", ({ pointerType }) => setHovered(pointerType !== "touch"), options);
    element.addEventListener("pointerleave", () => setHovered(false), options);
    element.addEventListener("focusin", () => setFocused(!!element.querySelector(":focus-visible")), options);
    element.addEventListener("focusout", () => setFocused(false), options);
    return () => {
      listening.abort();
      clearTimeout(timer);
    };
  }, [list]);
  return hovered || touched || focused;
}
