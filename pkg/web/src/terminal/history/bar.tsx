import { Icon, type IconName, Spinner } from "../../ui/icons";
import type { Reader } from "./reader";
import type { Search } from "./search";

interface BarProps {
  /** Without one, only a selection keeps the pane from being live. */
  reader?: Reader;
  backToLive(): void;
}

/** Says why a pane is not live, and leads back. */
export function Bar({ reader, backToLive }: BarProps) {
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only keeps a click from taking the focus.
    <div class="history-bar" onMouseDown={keepFocus}>
      {reader?.search?.open && <SearchRow reader={reader} search={reader.search} />}
      {reader?.history.problem && <p role="alert">{reader.history.problem}</p>}
      <div class="tools">
        {reader ? <Whereabouts reader={reader} /> : <span class="where">Paused for your selection</span>}
        <button type="button" class="button small" onClick={backToLive}>
          Back to live
        </button>
      </div>
    </div>
  );
}

function keepFocus(event: MouseEvent): void {
  if (!(event.target instanceof HTMLInputElement)) event.preventDefault();
}

function Whereabouts({ reader }: { reader: Reader }) {
  const search = reader.search;
  return (
    <>
      {reader.history.loading && <Spinner />}
      {reader.inCopyMode && (
        <span class="badge" role="status" title="Space selects, Enter copies, ? searches, q leaves">
          copy mode
        </span>
      )}
      <span class="where">{reader.whereabouts}</span>
      {search && !search.open && <span role="status">{search.summary}</span>}
      <Tool icon="top" label="Go to the oldest line" run={() => reader.goToOldest()} />
      {!search?.open && <Tool icon="search" label="Search the history" run={() => reader.openSearch()} />}
    </>
  );
}

function SearchRow({ reader, search }: { reader: Reader; search: Search }) {
  function onKeyDown(event: KeyboardEvent) {
    const chord = event.ctrlKey ? `C-${event.key}` : event.key;
    if (event.isComposing) return;
    if (chord === "Enter") reader.acceptSearch(event.shiftKey);
    else if (chord === "Escape" || chord === "C-g") reader.closeSearch();
    else if (chord === "ArrowUp" || chord === "C-r") reader.findNext(!search.upwards);
    else if (chord === "ArrowDown" || chord === "C-s") reader.findNext(search.upwards);
    else return;
    event.preventDefault();
  }
  return (
    <div class="tools">
      <input
        aria-label="Search the history"
        aria-invalid={search.tooLong}
        placeholder={search.upwards ? "Search" : "Search down"}
        enterKeyHint="search"
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
        value={search.text}
        onInput={({ currentTarget }) => reader.searchFor(currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <span role="status">{search.summary}</span>
      <Tool icon="up" label="Older match" run={() => reader.findNext(!search.upwards)} />
      <Tool icon="down" label="Newer match" run={() => reader.findNext(search.upwards)} />
      <Tool icon="close" label="Close the search" run={() => reader.closeSearch()} />
    </div>
  );
}

function Tool({ icon, label, run }: { icon: IconName; label: string; run(): void }) {
  return (
    <button type="button" class="button small quiet tool" aria-label={label} title={label} onClick={run}>
      <Icon name={icon} />
    </button>
  );
}
