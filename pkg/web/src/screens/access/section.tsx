// What the sections of the Access page are made of.
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import type { Polled } from "../../state/polled";
import type { Workspace } from "../../state/workspace";
import { Dot, Loading, type Tone } from "../../ui/feedback";
import { Menu } from "../../ui/menu";
import { useNarrowing } from "../../ui/use-narrowing";
import { ProblemAlert, ReadAgain } from "../problem";

interface SectionProps {
  title: string;
  about: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, about, actions, children }: SectionProps) {
  const id = useId();
  return (
    <section class="stack access-section" aria-labelledby={id}>
      <header>
        <div>
          <h2 id={id}>{title}</h2>
          <p>{about}</p>
        </div>
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

/** Says that `source` is loading, or why it cannot be read. */
export function Reading<T>({ workspace, source, what }: { workspace: Workspace; source: Polled<T>; what: string }) {
  return (
    <>
      <ProblemAlert workspace={workspace} problem={source.problem.value}>
        <ReadAgain source={source}>Retry</ReadAgain>
      </ProblemAlert>
      {!source.value.value && !source.problem.value && <Loading>{`Loading ${what}…`}</Loading>}
    </>
  );
}

interface ListingProps<T> {
  workspace: Workspace;
  source: Polled<T[]>;
  /** In the plural. */
  what: string;
  empty: ComponentChildren;
  /** What the filter of a long list looks in. */
  text(item: T): string;
  /** Makes an `Item`, with a key. */
  children(item: T): ComponentChildren;
}

export function Listing<T>({ workspace, source, what, empty, text, children }: ListingProps<T>) {
  const items = source.value.value;
  const { filter, shown, rest } = useNarrowing(items ?? [], what, text);
  return (
    <>
      <Reading workspace={workspace} source={source} what={what} />
      {items?.length === 0 && empty}
      {filter}
      {shown.length > 0 && <ul class="item-list card">{shown.map(children)}</ul>}
      {rest}
    </>
  );
}

interface ItemProps {
  name: string;
  /** Beside the name. Empty ones are left out, as among the facts. */
  badges?: (string | false | undefined)[];
  state?: { tone: Tone; label: string };
  facts: ComponentChildren[];
  /** Its buttons or its menu. */
  children?: ComponentChildren;
}

export function Item({ name, badges, state, facts, children }: ItemProps) {
  return (
    <li class="item" data-item={name}>
      <div>
        <div class="item-title">
          <h3 class="name">{name}</h3>
          {badges?.filter(Boolean).map((badge) => (
            <span key={badge} class="badge">
              {badge}
            </span>
          ))}
          {state && (
            <span class="presence">
              <Dot tone={state.tone} />
              {state.label}
            </span>
          )}
        </div>
        <Facts facts={facts} />
      </div>
      <div class="actions">{children}</div>
    </li>
  );
}

export function Facts({ facts }: { facts: ComponentChildren[] }) {
  return (
    <ul class="item-facts">
      {facts.filter(Boolean).map((fact, i) => (
        <li key={i}>{fact}</li>
      ))}
    </ul>
  );
}

interface ItemMenuProps<T> {
  name: string;
  choices: (T | false)[];
  destructive: T;
  onChoose(choice: T): void;
}

export function ItemMenu<T extends string>({ name, choices, destructive, onChoose }: ItemMenuProps<T>) {
  return (
    <Menu quiet label={`Actions for ${name}`}>
      {choices.map(
        (choice) =>
          choice && (
            <button
              key={choice}
              type="button"
              class={choice === destructive ? "destructive" : undefined}
              onClick={() => onChoose(choice)}
            >
              {choice}
            </button>
          ),
      )}
    </Menu>
  );
}
