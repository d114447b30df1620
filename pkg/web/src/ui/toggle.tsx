import type { Signal } from "@preact/signals";
import { useId } from "preact/hooks";

interface Props {
  label: string;
  hint?: string;
  setting: Signal<boolean>;
  /** Takes the place of setting it, where that needs more. */
  onChange?(on: boolean): void;
}

export function Toggle({ label, hint, setting, onChange }: Props) {
  const id = useId();
  function change(event: Event) {
    const on = (event.currentTarget as HTMLInputElement).checked;
    if (onChange) onChange(on);
    else setting.value = on;
  }
  return (
    <div class="toggle">
      <input
        id={id}
        type="checkbox"
        checked={setting.value}
        aria-describedby={hint && `${id}-hint`}
        onChange={change}
      />
      <label for={id}>{label}</label>
      {hint && <p id={`${id}-hint`}>{hint}</p>}
    </div>
  );
}
