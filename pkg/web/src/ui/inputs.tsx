// Form controls other than text. Each holds its own value, which its form reads by name.
import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";
import { Labelling } from "./field";
import type { FormField } from "./use-action";

/** Each is a value and its label. */
export type Options = (readonly [string, string])[];

interface Labelled {
  label: string;
  name: string;
  hint?: ComponentChildren;
}

interface Choosing {
  name: string;
  options: Options;
  /** By default, the first. */
  initial?: string;
  onChange?(value: string): void;
}

function Dropdown({ name, options, initial, onChange, ids }: Choosing & { ids: object }) {
  const [chosen, choose] = useState(initial);
  function change(value: string) {
    choose(value);
    onChange?.(value);
  }
  const [value] = options.find(([option]) => option === chosen) ?? options[0] ?? [];
  return (
    <select {...ids} name={name} value={value} onInput={(event) => change(event.currentTarget.value)}>
      {options.map(([option, label]) => (
        <option key={option} value={option}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Select(props: Labelled & Choosing) {
  return <Labelling {...props}>{(ids) => <Dropdown {...props} ids={ids} />}</Labelling>;
}

interface CheckProps extends Labelled {
  /** Makes it a radio button. */
  value?: string;
  initial?: boolean;
  onChange?(on: boolean): void;
}

export function Check({ label, name, hint, value, initial, onChange }: CheckProps) {
  const id = useId();
  const input = {
    id,
    name,
    defaultChecked: initial,
    "aria-describedby": hint ? `${id}-hint` : undefined,
    onChange: (event: Event) => onChange?.((event.currentTarget as HTMLInputElement).checked),
  };
  return (
    <div class="toggle">
      {value ? <input type="radio" value={value} {...input} /> : <input type="checkbox" {...input} />}
      <label for={id}>{label}</label>
      {hint && <p id={`${id}-hint`}>{hint}</p>}
    </div>
  );
}

interface AmountProps extends Labelled {
  initial: number;
  /** What leaving it empty means, which reads as 0. Without this, it must be filled in. */
  zero?: string;
}

function amountInput({ name, initial, zero }: AmountProps, ids: object) {
  const value = { defaultValue: `${initial || ""}`, placeholder: zero, required: !zero, min: zero ? 0 : 1 };
  return <input type="number" inputmode="numeric" name={name} {...value} {...ids} />;
}

export function CountField(props: AmountProps) {
  return <Labelling {...props}>{(ids) => amountInput(props, ids)}</Labelling>;
}

export function DateField({ name, ...frame }: Labelled) {
  return <Labelling {...frame}>{(ids) => <input type="date" name={name} max="9999-12-30" {...ids} />}</Labelling>;
}

const UNITS = { days: 86_400, hours: 3_600, minutes: 60, seconds: 1 };

/** In seconds, as is `initial`. Read it with `secondsIn`. */
export function DurationField({ usualUnit, ...props }: AmountProps & { usualUnit: keyof typeof UNITS }) {
  const [unit] = useState(() =>
    props.initial ? (Object.values(UNITS).find((size) => props.initial % size === 0) ?? 1) : UNITS[usualUnit],
  );
  const units: Options = Object.entries(UNITS).map(([word, size]) => [`${size}`, word]);
  return (
    <Labelling {...props}>
      {(ids) => (
        <div class="duration">
          {amountInput({ ...props, initial: props.initial / unit }, ids)}
          <Dropdown
            name={`${props.name}_unit`}
            options={units}
            initial={`${unit}`}
            ids={{ "aria-label": `${props.label}, unit` }}
          />
        </div>
      )}
    </Labelling>
  );
}

export function secondsIn(field: FormField, name: string): number {
  return Number(field(name)) * Number(field(`${name}_unit`));
}
