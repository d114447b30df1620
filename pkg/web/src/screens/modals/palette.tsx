import { useComputed } from "@preact/signals";
import { useId, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { closeModal } from "../../state/modal";
import { type Entry, paletteEntries, search } from "../../state/palette";
import { toastFailure } from "../../state/toast";
import type { Workspace } from "../../state/workspace";
import { Dialog } from "../../ui/dialog";
import { VERBATIM } from "../../ui/field";
import { Icon } from "../../ui/icons";
import { Shortcut } from "../../ui/shortcut";
import { useReveal } from "../../ui/use-reveal";
import { SmallMark } from "../overview/mark";

const MAX_SHOWN = 100;
const MAX_QUERY = 256;

export function Palette({ workspace }: { workspace: Workspace }) {
  useLayoutEffect(() => workspace.overview.start(), [workspace]);
  const list = useId();
  const [query, setQuery] = useState("");
  // By id, so that an entry which arrives late cannot take the chosen one's place.
  const [chosenId, choose] = useState<string | undefined>(undefined);
  // Moving through the list must not search it again.
  const entries = useComputed(() => paletteEntries(workspace)).value;
  const found = useMemo(() => search(entries, query), [entries, query]);
  const shown = found.slice(0, MAX_SHOWN);
  const at = Math.max(
    0,
    shown.findIndex(({ id }) => id === chosenId),
  );

  function run(entry: Entry | undefined) {
    if (!entry) return;
    closeModal();
    // The dialog must be gone first, or the focus could not move.
    document.querySelector("dialog")?.close();
    workspace.shownTab.value?.focusActivePane();
    void toastFailure(entry.run);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = event.ctrlKey ? { n: 1, p: -1 }[event.key] : { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    if (step) choose(shown.at((at + step) % shown.length)?.id);
    else run(shown[at]);
  }

  return (
    <Dialog title="Go to or run" dismissible onClose={closeModal}>
      <div class="palette">
        <input
          type="text"
          role="combobox"
          aria-label="Machine, session, window or command"
          aria-controls={list}
          aria-expanded={shown.length > 0}
          aria-activedescendant={shown.length > 0 ? `${list}-${at}` : undefined}
          placeholder="Machine, session, window or command"
          maxLength={MAX_QUERY}
          {...VERBATIM}
          onInput={(event) => {
            setQuery(event.currentTarget.value);
            choose(undefined);
          }}
          onKeyDown={onKeyDown}
        />
        <div id={list} role="listbox" aria-label="Matches" hidden={shown.length === 0}>
          {shown.map((entry, i) => (
            <Option key={entry.id} id={`${list}-${i}`} entry={entry} chosen={i === at} choose={choose} run={run} />
          ))}
        </div>
        <p role="status">
          {found.length === 0 && "Nothing matches."}
          {found.length > MAX_SHOWN && `${found.length - MAX_SHOWN} more. Type to narrow the list.`}
        </p>
      </div>
    </Dialog>
  );
}

interface OptionProps {
  id: string;
  entry: Entry;
  chosen: boolean;
  choose(id: string): void;
  run(entry: Entry): void;
}

function Option({ id, entry, chosen, choose, run }: OptionProps) {
  const ref = useReveal<HTMLDivElement>(chosen);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the combobox has the keyboard.
    <div
      ref={ref}
      id={id}
      role="option"
      tabIndex={-1}
      aria-selected={chosen}
      onPointerMove={() => choose(entry.id)}
      onClick={() => run(entry)}
    >
      <Icon name={entry.icon} />
      <span class="name">{entry.title}</span> <span class="name secondary">{entry.place}</span>
      <SmallMark mark={entry.mark} />
      <Shortcut keys={entry.keys} />
    </div>
  );
}
