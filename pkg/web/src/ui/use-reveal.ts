import { useLayoutEffect, useRef } from "preact/hooks";

/** A ref for an item of a scrolling list, which is brought into view when it becomes the current one. */
export function useReveal<T extends HTMLElement>(current: boolean) {
  const ref = useRef<T>(null);
  useLayoutEffect(() => {
    if (current) ref.current?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [current]);
  return ref;
}
