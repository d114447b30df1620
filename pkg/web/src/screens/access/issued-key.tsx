import { signal } from "@preact/signals";
import type { IssuedKey } from "../../api/manage";
import { Copyable } from "../../ui/copyable";
import { CloseRow, Dialog } from "../../ui/dialog";

/** Outlives the workspace, since replacing one's own key signs one out. */
export const issuedKey = signal<IssuedKey | undefined>(undefined);

function close() {
  issuedKey.value = undefined;
}

export function IssuedKeyDialog() {
  const issued = issuedKey.value;
  if (!issued) return null;
  return (
    <Dialog title={`The key for ${issued.name}`} once onClose={close}>
      <div class="stack">
        <p>Copy it now: only its hash is stored, so it cannot be shown again.</p>
        <Copyable what="key" text={issued.key} />
        <p class="note">
          It signs in to this page, and is <code>OWLMUX_API_KEY</code> for the command line.
        </p>
        <CloseRow label="Done" primary onClose={close} />
      </div>
    </Dialog>
  );
}
