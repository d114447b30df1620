import { useState } from "preact/hooks";
import type { Device, Pairing } from "../../api/sharing";
import { signOut } from "../../state/auth";
import { usePolled } from "../../state/use-polled";
import type { Workspace } from "../../state/workspace";
import { Empty } from "../../ui/feedback";
import { timeAgo } from "../../ui/format";
import { useAction } from "../../ui/use-action";
import { ProblemAlert } from "../problem";
import { PairingDialog } from "./pairing";
import { Item, Listing, Section } from "./section";
import { WithdrawDialog } from "./withdraw-dialog";
import { describeDate } from "./words";

const POLL_DEVICES_MS = 2_000;

export function Devices({ workspace }: { workspace: Workspace }) {
  const devices = usePolled(() => workspace.manage.devices(), POLL_DEVICES_MS);
  const { busy, problem, run } = useAction();
  const [pairing, setPairing] = useState<Pairing | undefined>(undefined);
  const [leaving, setLeaving] = useState<Device | undefined>(undefined);
  const ofEveryone = workspace.may("administer");

  return (
    <Section
      title="Devices"
      about={`Browsers that stay signed in${ofEveryone ? ", for every key" : " with your key"}. None of them holds a key.`}
      actions={
        <button
          type="button"
          class="button primary"
          aria-disabled={busy}
          onClick={() => run(async (left) => setPairing(await workspace.manage.addPairing({ left })))}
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
        <WithdrawDialog
          workspace={workspace}
          title={`Sign out ${leaving.name} of ${leaving.key}?`}
          verb="Sign it out"
          source={devices}
          id={leaving.id}
          words={{
            pending: `Signing out ${leaving.name}`,
            listed: "it is still signed in.",
            gone: "it is signed out.",
          }}
          send={(intent) => workspace.manage.removeDevice(leaving.id, intent)}
          onClose={() => setLeaving(undefined)}
        >
          <p>Its tabs close at once, and their sessions keep running. To sign in again, it needs a key or a QR code.</p>
        </WithdrawDialog>
      )}
    </Section>
  );
}
