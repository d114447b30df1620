import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "./icons";

/** Rarely used buttons, behind one. Choosing, clicking elsewhere or Escape hides them again. */
export function Menu({ label, quiet, children }: { label: string; quiet?: boolean; children: ComponentChildren }) {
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
    // biome-ignore lint/a11y/noStaticElementInteractions: the keys come from its buttons.
    <div class="menu" onKeyDown={stepThroughButtons}>
      <button
        ref={toggle}
        type="button"
        class={quiet ? "button quiet small icon-only" : "button square"}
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

function stepThroughButtons(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const buttons = [...(event.currentTarget as HTMLElement).querySelectorAll("button")];
  buttons.at((buttons.indexOf(event.target as HTMLButtonElement) + step) % buttons.length)?.focus();
}
