import { useState } from "preact/hooks";
import type { Watcher } from "../../api/frames";
import type { Tab } from "../../state/tab";
import { CloseRow, Dialog } from "../../ui/dialog";
import { count } from "../../ui/format";
import { Icon } from "../../ui/icons";

const NAMED_IN_BAR = 2;

const nameOf = ({ name, link }: Watcher) => (link ? `${name} (link)` : name);

/** Who else is looking. Someone alone, on however many devices, sees nothing. */
export function People({ tab }: { tab: Tab }) {
  const [open, setOpen] = useState(false);
  const { watching = [], more = 0, writer } = tab.people.value ?? {};
  // One link can be in many hands.
  const others = watching.filter((watcher) => !watcher.you || (watcher.link && watcher.count > 1));
  if (others.length === 0 && !open) return null;

  const heads = others.reduce((sum, one) => sum + (one.link ? one.count - Number(!!one.you) : 1), more);
  const unnamed = others.length + more - NAMED_IN_BAR;
  const names = others.slice(0, NAMED_IN_BAR).map(nameOf).join(", ") + (unnamed > 0 ? ` +${unnamed}` : "");
  // The dialog hands the keyboard back to where it was.
  const show = () => {
    tab.focusActivePane();
    setOpen(true);
  };
  const close = () => setOpen(false);
  return (
    <>
      <button
        type="button"
        class="button quiet small people"
        aria-haspopup="dialog"
        title="Who is watching"
        onClick={show}
      >
        <Icon name="eye" />
        <span class="visually-hidden">Also watching: {names}</span>
        <span class={heads > 1 ? "heads several" : "heads"} aria-hidden="true">
          {heads}
        </span>
        <span class="name names" aria-hidden="true">
          {names}
        </span>
      </button>
      {open && (
        <Dialog title="Who is watching" dismissible onClose={close}>
          <div class="stack">
            <ul class="people-list">
              {watching.map((watcher) => (
                <Person key={`${watcher.link} ${watcher.name}`} {...watcher} />
              ))}
              {more > 0 && <li class="tabs-open">and {more} more</li>}
            </ul>
            {writer && !watching.some(({ control }) => control) && (
              <p>
                <bdi>{writer}</bdi> has control, in another session of this Machine.
              </p>
            )}
            <CloseRow label="Close" onClose={close} />
          </div>
        </Dialog>
      )}
    </>
  );
}

function Person({ name, link, you, control, count: tabs }: Watcher) {
  return (
    <li>
      <span class="name">{name}</span>
      {link && <span class="badge">link</span>}
      {you && <span class="badge">you</span>}
      {control && <span class="badge writes">has control</span>}
      <span class="tabs-open">{count(tabs, "tab")}</span>
    </li>
  );
}
