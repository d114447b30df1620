import { useLayoutEffect, useMemo } from "preact/hooks";
import { Polled } from "./polled";

/** Reads for as long as the component is shown, and afresh when one of `inputs` changes. */
export function usePolled<T>(
  read: (unwanted: AbortSignal) => Promise<T>,
  everyMs: number,
  inputs: unknown[] = [],
): Polled<T> {
  const polled = useMemo(() => new Polled(read, everyMs), inputs);
  useLayoutEffect(() => polled.start(), [polled]);
  return polled;
}
