import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Alert } from "./feedback";
import { useAction } from "./use-action";

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const id = useId();
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // Closing it, rather than only removing it, returns the focus to where it was.
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={ref} class={wide ? "wide" : undefined} aria-labelledby={id} onCancel={onClose}>
      <h2 id={id}>{title}</h2>
      {children}
    </dialog>
  );
}

interface FormDialogProps extends DialogProps {
  verb: string;
  dangerous?: boolean;
  onSubmit(field: (name: string) => string): Promise<void>;
}

/** A dialog that asks before it acts, and stays open to show a failure. */
export function FormDialog({ verb, dangerous, onSubmit, children, ...dialog }: FormDialogProps) {
  const { busy, error, submit } = useAction();
  return (
    <Dialog {...dialog}>
      <form class="stack" onSubmit={submit(onSubmit)}>
        {children}
        <Alert message={error} />
        <div class="actions">
          <button type="button" class="button" onClick={dialog.onClose}>
            Cancel
          </button>
          <button type="submit" class={dangerous ? "button danger" : "button primary"} aria-disabled={busy}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
