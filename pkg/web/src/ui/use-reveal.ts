import { useLayoutEffect, useRef } from "preact/hooks";

/** A ref for an item of a scrolling list, which is brought into view when it becomes the current one. */
export function useReveal<T extends HTMLElement>(current: boolean) {
  const ref = useRef<T>(null);
  useLayoutEffect(() => {
    if (!current) return;
    // It takes a layout, which the frame needs anyway.
    const frame = requestAnimationFrame(() => ref.current?.scrollIntoView({ block: "nearest", inline: "nearest" }));
    return () => cancelAnimationFrame(frame);
  }, [current]);
  return ref;
}
