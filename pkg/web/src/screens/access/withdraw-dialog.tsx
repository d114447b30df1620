import type { ComponentChildren } from "preact";
import type { Intent, Withdrawal } from "../../api/manage";
import type { Polled } from "../../state/polled";
import type { Workspace } from "../../state/workspace";
import { ChangeDialog } from "../change-dialog";

interface Props<T> {
  workspace: Workspace;
  source: Polled<T[]>;
  id: string;
  title: string;
  verb: string;
  /** What to call it while a node has yet to confirm it, and how to say that the item is listed still, or no more. */
  words: { pending: string; listed: string; gone: string };
  send(intent: Intent): Promise<Withdrawal>;
  onClose(): void;
  children: ComponentChildren;
}

/** Asks before it takes an item off a list, and its access with it. */
export function WithdrawDialog<T extends { id: string }>({ source, id, words, send, ...dialog }: Props<T>) {
  async function withdraw(intent: Intent) {
    dialog.workspace.nodes.awaitConfirmation(words.pending, await send(intent));
    await source.refresh();
    dialog.onClose();
  }
  const describe = (all: T[]) => (all.some((item) => item.id === id) ? words.listed : words.gone);
  return (
    <ChangeDialog {...dialog} dangerous why outcome={{ source, describe }} onSubmit={(_, intent) => withdraw(intent)} />
  );
}
