import type { Binding } from "../../api/frames";
import { isApple } from "../../state/browser";
import { closeModal, PALETTE_KEYS } from "../../state/modal";
import type { Tab } from "../../state/tab";
import { CloseRow, Dialog } from "../../ui/dialog";

const COMMAND = isApple ? "⌘" : "Ctrl+Shift+";

const PAGE_KEYS: [string, string[]][] = [
  ["Go to a Machine, session or window", [PALETTE_KEYS]],
  ["Copy", [`${COMMAND}C`]],
  ["Paste", [`${COMMAND}V`]],
  ["Search the history", [`${COMMAND}F`]],
  ["Scroll", ["Shift+PageUp", "Shift+PageDown"]],
  ["Move the keyboard out of the terminal", ["Ctrl+Shift+F6"]],
];

/** Where an action's own name would not explain it. */
const TITLES: Partial<Record<Binding["action"], string>> = {
  window_at: "window by number",
  copy_mode: "read the history",
  detach: "close the tab",
  choose: "go to…",
  next_session: "next tab",
  previous_session: "previous tab",
};

export function KeysDialog({ tab }: { tab?: Tab }) {
  const bound = new Map<string, string[]>();
  for (const binding of tab?.keyTable.keys.value.bindings ?? []) {
    const title = TITLES[binding.action] ?? binding.action.replace("_", " ");
    bound.set(title, [...(bound.get(title) ?? []), binding.root ? `${binding.key} (alone)` : binding.key]);
  }
  const prefixes = tab?.keyTable.keys.value.prefixes.join(" or ");
  return (
    <Dialog title="Keyboard shortcuts" wide onClose={closeModal}>
      <div class="stack">
        <KeyList rows={PAGE_KEYS} />
        {prefixes && <h3>After {prefixes}, as your tmux binds them</h3>}
        {prefixes && <KeyList rows={[...bound].sort()} />}
        <CloseRow label="Close" primary onClose={closeModal} />
      </div>
    </Dialog>
  );
}

function KeyList({ rows }: { rows: [string, string[]][] }) {
  return (
    <dl class="key-list">
      {rows.map(([title, keys]) => (
        <div key={title}>
          <dt>{title}</dt>
          <dd>
            {keys.map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}
