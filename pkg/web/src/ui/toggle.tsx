import { useId } from "preact/hooks";

interface Props {
  label: string;
  hint?: string;
  on: boolean;
  /** May refuse, by leaving `on` as it is. */
  onChange(on: boolean): void;
}

export function Toggle({ label, hint, on, onChange }: Props) {
  const id = useId();
  function change(event: Event) {
    (event.currentTarget as HTMLInputElement).checked = on;
    onChange(!on);
  }
  return (
    <div class="toggle">
      <input id={id} type="checkbox" checked={on} aria-describedby={hint && `${id}-hint`} onChange={change} />
      <label for={id}>{label}</label>
      {hint && <p id={`${id}-hint`}>{hint}</p>}
    </div>
  );
}
