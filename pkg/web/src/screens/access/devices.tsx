import { useState } from "preact/hooks";
import type { Intent } from "../../api/manage";
import { addPairing, type Device, listDevices, type Pairing, removeDevice } from "../../api/sharing";
import { signOut } from "../../state/auth";
import { usePolled } from "../../state/use-polled";
import type { Workspace } from "../../state/workspace";
import { Empty } from "../../ui/feedback";
import { timeAgo } from "../../ui/format";
import { useAction } from "../../ui/use-action";
import { ChangeDialog } from "../change-dialog";
import { ProblemAlert } from "../problem";
import { PairingDialog } from "./pairing";
import { Item, Listing, Section } from "./section";
import { describeDate } from "./words";

const POLL_DEVICES_MS = 2_000;

export function Devices({ workspace }: { workspace: Workspace }) {
  const { client } = workspace;
  const devices = usePolled(() => listDevices(client), POLL_DEVICES_MS);
  const { busy, problem, run } = useAction();
  const [pairing, setPairing] = useState<Pairing | undefined>(undefined);
  const [leaving, setLeaving] = useState<Device | undefined>(undefined);
  const ofEveryone = workspace.may("administer");

  async function remove(device: Device, intent: Intent) {
    workspace.nodes.awaitConfirmation(`Signing out ${device.name}`, await removeDevice(client, device.id, intent));
    await devices.refresh();
    setLeaving(undefined);
  }

  return (
    <Section
      title="Devices"
      about={`Browsers that stay signed in${ofEveryone ? ", for every key" : " with your key"}. None of them holds a key.`}
      actions={
        <button
          type="button"
          class="button primary"
          aria-disabled={busy}
          onClick={() => run(async (left) => setPairing(await addPairing(client, left)))}
        >
          Sign in a phone
        </button>
      }
    >
      <ProblemAlert workspace={workspace} problem={problem} />
      <Listing
        workspace={workspace}
        source={devices}
        what="devices"
        text={({ name, key }) => `${name} ${key}`}
        empty={
          <Empty icon="phone" title="No device is remembered">
            <p>Choose “Remember this device” when you sign in, or sign a phone in with a QR code.</p>
          </Empty>
        }
      >
        {(device) => (
          <Item
            key={device.id}
            name={device.name}
            badges={[device.current && "this device"]}
            facts={[
              ofEveryone && <strong key="key">{device.key}</strong>,
              `used ${timeAgo(device.last_used_at ?? device.created_at)}`,
              `since ${describeDate(device.created_at)}`,
              `until ${describeDate(device.expires_at)}`,
            ]}
          >
            <button
              type="button"
              class="button small"
              aria-label={`Sign out ${device.current ? "this device" : `${device.name} of ${device.key}`}`}
              onClick={() => (device.current ? signOut() : setLeaving(device))}
            >
              Sign out
            </button>
          </Item>
        )}
      </Listing>
      {pairing && (
        <PairingDialog
          workspace={workspace}
          pairing={pairing}
          device={devices.value.value?.find(({ id }) => id === pairing.id)}
          onClose={() => setPairing(undefined)}
        />
      )}
      {leaving && (
        <ChangeDialog
          workspace={workspace}
          title={`Sign out ${leaving.name} of ${leaving.key}?`}
          verb="Sign it out"
          dangerous
          why
          outcome={{
            source: devices,
            describe: (all) =>
              all.some(({ id }) => id === leaving.id) ? "it is still signed in." : "it is signed out.",
          }}
          onSubmit={(_, intent) => remove(leaving, intent)}
          onClose={() => setLeaving(undefined)}
        >
          <p>Its tabs close at once, and their sessions keep running. To sign in again, it needs a key or a QR code.</p>
        </ChangeDialog>
      )}
    </Section>
  );
}
