import { useState } from "preact/hooks";
import { VERBATIM } from "./field";
import { matching } from "./matching";

const FILTER_ABOVE = 10;
const STEP = 100;

/** Keeps a long list usable: `filter` goes above the items `shown`, and `rest` below. `keep` is shown however far down it is. */
export function useNarrowing<T>(items: T[], what: string, text: (item: T) => string, keep?: (item: T) => boolean) {
  const [query, setQuery] = useState("");
  const matches = matching(items, query, text);
  const { shown, more } = useCap(matches, STEP, keep);
  const filter = (items.length > FILTER_ABOVE || query !== "") && (
    <Filter what={what} total={items.length} query={query} onChange={setQuery} />
  );
  return { filter, shown, rest: more || (query.trim() !== "" && matches.length === 0 && <NoMatch />) };
}

/** Shows a list `step` items at a time. `more` goes below them. */
export function useCap<T>(items: T[], step: number, keep?: (item: T) => boolean) {
  const [most, setMost] = useState(step);
  const shown = keep ? items.filter((item, i) => i < most || keep(item)) : items.slice(0, most);
  const more = shown.length < items.length && (
    <div class="list-rest">
      {shown.length.toLocaleString()} of {items.length.toLocaleString()}
      <button type="button" class="button small" onClick={() => setMost(most + step)}>
        Show more
      </button>
    </div>
  );
  return { shown, more };
}

interface FilterProps {
  what: string;
  total: number;
  query: string;
  onChange(query: string): void;
}

export function Filter({ what, total, query, onChange }: FilterProps) {
  return (
    <input
      type="text"
      class="list-filter"
      aria-label={`Filter ${what}`}
      placeholder={`Filter ${total.toLocaleString()} ${what}`}
      value={query}
      onInput={(event) => onChange(event.currentTarget.value)}
      // Enter must not submit a form around the list.
      onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      {...VERBATIM}
    />
  );
}

export function NoMatch() {
  return (
    <p class="list-rest" role="status">
      Nothing matches.
    </p>
  );
}
