import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

/** Names, paths and keys must reach us exactly as typed. */
export const VERBATIM = { autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: false } as const;

interface Props {
  label: string;
  name: string;
  hint: ComponentChildren;
  placeholder?: string;
  required?: boolean;
  secret?: boolean;
}

export function Field({ label, hint, secret, ...input }: Props) {
  const id = useId();
  const shared = { id, "aria-describedby": `${id}-hint`, ...VERBATIM, ...input };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {secret ? <input type="password" {...shared} /> : <input type="text" {...shared} />}
      <p id={`${id}-hint`}>{hint}</p>
    </div>
  );
}
