import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "./icons";

/** Rarely used buttons, behind one. Choosing, clicking elsewhere or Escape hides them again. */
export function Menu({ label, children }: { label: string; children: ComponentChildren }) {
  const [open, setOpen] = useState(false);
  const toggle = useRef<HTMLButtonElement>(null);

  useLayoutEffect(() => {
    if (!open) return;
    const listening = new AbortController();
    const dismiss = (event: Event) => {
      if (event instanceof KeyboardEvent ? event.key !== "Escape" : toggle.current?.contains(event.target as Node))
        return;
      if (toggle.current?.parentElement?.contains(document.activeElement)) toggle.current.focus();
      setOpen(false);
    };
    addEventListener("click", dismiss, { signal: listening.signal });
    addEventListener("keydown", dismiss, { signal: listening.signal });
    return () => listening.abort();
  }, [open]);

  return (
    <div class="menu">
      <button
        ref={toggle}
        type="button"
        class="button square"
        aria-label={label}
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <Icon name="more" />
      </button>
      {/* The focus moves first, so that a dialog opened from here has somewhere to return it. */}
      {open && (
        <div class="menu-items" onClickCapture={() => toggle.current?.focus()}>
          {children}
        </div>
      )}
    </div>
  );
}
