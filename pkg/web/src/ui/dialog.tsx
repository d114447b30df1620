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

interface CloseRowProps {
  label: string;
  primary?: boolean;
  onClose(): void;
  /** They go before its button. */
  children?: ComponentChildren;
}

/** The last row of a dialog. */
export function CloseRow({ label, primary, onClose, children }: CloseRowProps) {
  return (
    <div class="actions">
      {children}
      <button type="button" class={primary ? "button primary" : "button"} onClick={onClose}>
        {label}
      </button>
    </div>
  );
}

interface SubmitRowProps {
  verb: string;
  dangerous?: boolean;
  busy?: boolean;
  onCancel(): void;
}

/** The last row of a dialog that is a form. */
export function SubmitRow({ verb, dangerous, busy, onCancel }: SubmitRowProps) {
  return (
    <div class="actions">
      <button type="button" class="button" onClick={onCancel}>
        Cancel
      </button>
      <button type="submit" class={dangerous ? "button danger" : "button primary"} aria-disabled={busy}>
        {verb}
      </button>
    </div>
  );
}
