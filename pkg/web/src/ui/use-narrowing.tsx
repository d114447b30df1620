import { useState } from "preact/hooks";
import { VERBATIM } from "./field";

const FILTER_ABOVE = 10;
const STEP = 100;

/** Keeps a long list usable: `filter` goes above the items `shown`, and `rest` below. `keep` is shown however far down it is. */
export function useNarrowing<T>(items: T[], what: string, text: (item: T) => string, keep?: (item: T) => boolean) {
  const [query, setQuery] = useState("");
  const [most, setMost] = useState(STEP);
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = items.filter((item) => words.every((word) => text(item).toLowerCase().includes(word)));
  const shown = matches.filter((item, i) => i < most || keep?.(item));

  const filter = (items.length > FILTER_ABOVE || query !== "") && (
    <input
      type="text"
      class="list-filter"
      aria-label={`Filter ${what}`}
      placeholder={`Filter ${items.length.toLocaleString()} ${what}`}
      value={query}
      onInput={(event) => setQuery(event.currentTarget.value)}
      // Enter must not submit a form around the list.
      onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      {...VERBATIM}
    />
  );
  const rest =
    shown.length < matches.length ? (
      <div class="list-rest">
        {shown.length.toLocaleString()} of {matches.length.toLocaleString()}
        <button type="button" class="button small" onClick={() => setMost(most + STEP)}>
          Show more
        </button>
      </div>
    ) : (
      words.length > 0 &&
      matches.length === 0 && (
        <p class="list-rest" role="status">
          Nothing matches.
        </p>
      )
    );
  return { filter, shown, rest };
}
