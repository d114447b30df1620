import { useEffect, useState } from "preact/hooks";
import type { Device, Pairing } from "../../api/sharing";
import type { Workspace } from "../../state/workspace";
import { Copyable } from "../../ui/copyable";
import { CloseRow, Dialog } from "../../ui/dialog";
import { Icon } from "../../ui/icons";
import { QRCode } from "../../ui/qr-code";
import { useAction } from "../../ui/use-action";
import { ProblemAlert } from "../problem";
import { addressWith, LoopbackWarning } from "./address";

/** Counted here, since this browser's clock need not agree with the server's. */
const LIFE_S = 5 * 60;

interface Props {
  workspace: Workspace;
  pairing: Pairing;
  /** What has signed in with it. */
  device?: Device;
  onClose(): void;
}

export function PairingDialog({ workspace, pairing, device, onClose }: Props) {
  const { busy, problem, run } = useAction();
  const secondsLeft = useCountdown(LIFE_S);
  const address = addressWith(workspace, "pair", pairing.code);
  const usable = !device && secondsLeft > 0;
  const withdraw = () => run((left) => workspace.manage.removeDevice(pairing.id, { left }).then(onClose));

  return (
    <Dialog title="Sign in a phone" onClose={onClose}>
      <div class="stack">
        {usable && (
          <>
            <LoopbackWarning address={address} who="A phone" />
            <p>
              Scan this with its camera. Whoever does so first is signed in as <bdi>{workspace.me.value.name}</bdi> for
              up to 30 days.
            </p>
            <QRCode label="QR code of the sign-in link" text={address} />
            <Copyable what="sign-in link" text={address} />
            <p class="note" role="timer">
              It works once, and expires in {Math.floor(secondsLeft / 60)}:{`${secondsLeft % 60}`.padStart(2, "0")}.
            </p>
          </>
        )}
        <p class={device ? "progress done" : usable ? "visually-hidden" : undefined} role="status">
          {device && <Icon name="check" />}
          {device
            ? `${device.name} is signed in.`
            : !usable && "The code has expired. Close this, and ask for another."}
        </p>
        <ProblemAlert workspace={workspace} problem={problem} />
        <CloseRow label={device ? "Done" : "Close"} primary onClose={onClose}>
          {usable && (
            <button type="button" class="button" aria-disabled={busy} onClick={withdraw}>
              Withdraw
            </button>
          )}
        </CloseRow>
      </div>
    </Dialog>
  );
}

function useCountdown(seconds: number): number {
  const [left, setLeft] = useState(seconds);
  useEffect(() => {
    const end = Date.now() + seconds * 1000;
    const timer = setInterval(() => setLeft(Math.max(0, Math.round((end - Date.now()) / 1000))), 1000);
    return () => clearInterval(timer);
  }, [seconds]);
  return left;
}
