// What a workspace and a share link's page have in common.
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { toast } from "../state/toast";
import { viewportBox } from "../terminal/geometry";
import { Message } from "../ui/feedback";

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = title;
    return () => {
      document.title = "OwlMux";
    };
  }, [title]);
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
