import { useState } from "preact/hooks";
import type { Intent, IssuedKey, Key, KeyChange, Withdrawal } from "../../api/manage";
import { usePolled } from "../../state/use-polled";
import type { Workspace } from "../../state/workspace";
import { Alert, Empty, type Tone } from "../../ui/feedback";
import { timeAgo } from "../../ui/format";
import { Icon } from "../../ui/icons";
import { ChangeDialog } from "../change-dialog";
import { issuedKey } from "./issued-key";
import { describeKey, KeyForm } from "./key-form";
import { Item, ItemMenu, Listing, Section } from "./section";
import { describeDate, describeDuration, describeScope } from "./words";

const POLL_KEYS_MS = 5_000;

const TONES: Record<Key["state"], Tone> = { active: "good", disabled: "off", expired: "bad" };

const EFFECTS = {
  Disable:
    "Its tabs and proxy connections end now. The key, its devices and its links stop working until you enable it. " +
    "A device that is used meanwhile must sign in again.",
  Enable: "The key works again, with the role and Machines that it had.",
  Replace:
    "You get a new secret, with the same role and Machines. The old one stops working, its devices are signed out, " +
    "and its links, tabs and proxy connections end.",
  Revoke: "The key stops working for good. Its devices are signed out, and its links, tabs and proxy connections end.",
};

type Order = keyof typeof EFFECTS;
type Asking = { about: "Add" } | { about: "Edit" | Order; key: Key };

export function Keys({ workspace }: { workspace: Workspace }) {
  const { manage } = workspace;
  const keys = usePolled(() => manage.keys(), POLL_KEYS_MS);
  const [asking, setAsking] = useState<Asking | undefined>(undefined);
  const close = () => setAsking(undefined);

  async function finish(change: string, reply: Withdrawal | IssuedKey) {
    workspace.nodes.awaitConfirmation(change, reply);
    // The secret is never sent again, so it does not wait for the list.
    if (reply && "key" in reply) issuedKey.value = reply;
    else await keys.refresh();
    close();
    void keys.refresh();
  }

  function send(order: Order, { id }: Key, intent: Intent) {
    if (order === "Replace") return manage.replaceKey(id, intent);
    if (order === "Revoke") return manage.revokeKey(id, intent);
    return manage.changeKey(id, { disabled: order === "Disable" }, intent);
  }

  async function save(key: Key | undefined, change: KeyChange, intent: Intent) {
    await finish(
      `Changing ${key?.name}`,
      await (key ? manage.changeKey(key.id, change, intent) : manage.addKey(change, intent)),
    );
  }

  const chosen = asking && "key" in asking ? asking.key : undefined;
  return (
    <Section
      title="Keys"
      about="One for each person or script. The Deployment’s own API key always works, and is not listed."
      actions={
        <button type="button" class="button primary" onClick={() => setAsking({ about: "Add" })}>
          <Icon name="plus" />
          Add key
        </button>
      }
    >
      <Listing
        workspace={workspace}
        source={keys}
        what="keys"
        text={({ name, role, state, machines }) => `${name} ${role} ${state} ${machines?.join(" ") ?? ""}`}
        empty={
          <Empty icon="key" title="No named keys">
            <p>On your own, you need none. Add one to let in someone else, with a role that you can take back.</p>
          </Empty>
        }
      >
        {(key) => <KeyItem key={key.id} item={key} onAsk={(about) => setAsking({ about, key })} />}
      </Listing>
      {asking?.about === "Add" || asking?.about === "Edit" ? (
        <KeyForm
          workspace={workspace}
          keys={keys}
          edited={chosen}
          onSave={(change, intent) => save(chosen, change, intent)}
          onClose={close}
        />
      ) : (
        asking && (
          <ChangeDialog
            workspace={workspace}
            title={`${asking.about} ${asking.key.name}?`}
            verb={asking.about}
            dangerous={asking.about !== "Enable"}
            why
            outcome={{ source: keys, describe: (all) => describeKey(all, asking.key.name, asking.about === "Replace") }}
            onSubmit={async (_, intent) =>
              finish(
                `${asking.about.slice(0, -1)}ing ${asking.key.name}`,
                await send(asking.about as Order, asking.key, intent),
              )
            }
            onClose={close}
          >
            {asking.key.name === workspace.me.value.name && (
              <Alert caution message="You are signed in with this key, so this signs you out." />
            )}
            <p>{EFFECTS[asking.about]}</p>
            {asking.about !== "Enable" && <p>tmux sessions keep running.</p>}
          </ChangeDialog>
        )
      )}
    </Section>
  );
}

function KeyItem({ item: key, onAsk }: { item: Key; onAsk(about: "Edit" | Order): void }) {
  return (
    <Item
      name={key.name}
      badges={[key.role, key.proxy && "ssh proxy"]}
      state={{ tone: TONES[key.state], label: key.state }}
      facts={[
        describeScope(key.machines),
        key.last_used_at ? `used ${timeAgo(key.last_used_at)}` : "never used",
        key.expires_at && `${key.state === "expired" ? "expired" : "expires"} ${describeDate(key.expires_at)}`,
        key.max_attachments > 0 && `${key.max_attachments} open at most`,
        key.idle_timeout > 0 && `idle for ${describeDuration(key.idle_timeout)} at most`,
        key.max_duration > 0 && `attached for ${describeDuration(key.max_duration)} at most`,
      ]}
    >
      <ItemMenu
        name={key.name}
        choices={["Edit", key.state === "disabled" ? "Enable" : "Disable", "Replace", "Revoke"]}
        destructive="Revoke"
        onChoose={onAsk}
      />
    </Item>
  );
}
