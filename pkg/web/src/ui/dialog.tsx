import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

interface DialogProps {
  title: string;
  wide?: boolean;
  /** A click beside it closes it. */
  dismissible?: boolean;
  /** It shows something for the only time, so Escape and a phone's Back leave it open. */
  once?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, wide, dismissible, once, onClose, children }: DialogProps) {
  const id = useId();
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // The first control may be at the end of one that is taller than the screen.
    dialog?.scrollTo(0, 0);
    // Closing it, rather than only removing it, returns the focus to where it was.
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      class={wide ? "wide" : undefined}
      aria-labelledby={id}
      onCancel={once ? (event) => event.preventDefault() : onClose}
      // A browser does not let the page refuse a second Escape.
      onClose={() => once && ref.current?.isConnected && ref.current.showModal()}
      onPointerDown={(event) => dismissible && event.target === ref.current && onClose()}
    >
      <h2 id={id}>{title}</h2>
      {children}
    </dialog>
  );
}
