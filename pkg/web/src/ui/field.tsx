import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";

/** Names, paths and keys must reach us exactly as typed. */
export const VERBATIM = { autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: false } as const;

interface LabellingProps {
  label: string;
  hint?: ComponentChildren;
  /** Makes the control, which must take these attributes. */
  children(ids: object): ComponentChildren;
}

export function Labelling({ label, hint, children }: LabellingProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <p id={`${id}-hint`}>{hint}</p>}
    </div>
  );
}

interface Props {
  label: string;
  name: string;
  hint?: ComponentChildren;
  initial?: string;
  placeholder?: string;
  maxLength?: number;
  required?: boolean;
  secret?: boolean;
}

export function Field({ label, hint, secret, initial, ...input }: Props) {
  const [defaultValue] = useState(initial);
  const shared = { defaultValue, ...VERBATIM, ...input };
  return (
    <Labelling label={label} hint={hint}>
      {(ids) => (secret ? <input type="password" {...ids} {...shared} /> : <input type="text" {...ids} {...shared} />)}
    </Labelling>
  );
}
