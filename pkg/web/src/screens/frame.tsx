// What a workspace and a share link's page have in common.
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { afterDrawing } from "../state/browser";
import type { Tab } from "../state/tab";
import { toast } from "../state/toast";
import { viewportBox } from "../terminal/geometry";
import { Message } from "../ui/feedback";

function setTitle(title: string): void {
  afterDrawing(() => {
    document.title = title;
  });
}

export function useTitle(title: string): void {
  useEffect(() => {
    setTitle(title);
  }, [title]);
  useEffect(() => () => setTitle("OwlMux"), []);
}

/** A `:has()` above a terminal could say the same, but would restyle the page at every echo. */
export function shellClass(shown: Tab | undefined, tabs = 0): string {
  if (shown) return shown.mayWrite.value ? "shell in-tab" : "shell in-tab cannot-write";
  return tabs > 0 ? "shell has-tabs" : "shell";
}

/** An invisible box where a tab's window goes, so that its size is known before any tab is open. */
export function ViewportGauge() {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) viewportBox.value = entry.contentRect;
    });
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return <div ref={ref} class="viewport-gauge" />;
}

export function Toast() {
  return (
    <div class="toast" role="status">
      {toast.value && <Message text={toast.value} />}
    </div>
  );
}
