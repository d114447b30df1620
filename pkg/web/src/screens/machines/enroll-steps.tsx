import type { Enrollment } from "../../api/http";
import type { Workspace } from "../../state/workspace";
import { Copyable } from "../../ui/copyable";
import { Dialog } from "../../ui/dialog";
import { Alert } from "../../ui/feedback";
import { count } from "../../ui/format";
import { Icon, Spinner } from "../../ui/icons";
import { describePending } from "./pending";
import { type Presence, presenceOf } from "./presence";
import { serverURL } from "./server-url";

const PROGRESS: Record<Presence, string> = {
  pending: "Waiting for the relay…",
  verifying: "Token accepted. Waiting for the SSH login…",
  offline: "Enrolled. Waiting for the relay to run…",
  online: "The Machine is online.",
  disabled: "The Machine is disabled. Enable it, or the token is refused.",
  unknown: "Waiting for the server…",
};

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

interface Props {
  workspace: Workspace;
  enrollment: Enrollment;
  onClose(): void;
}

export function EnrollSteps({ workspace, enrollment, onClose }: Props) {
  const machine = workspace.machines.value.value?.find(({ id }) => id === enrollment.id);
  const presence = presenceOf(workspace, machine);
  const online = presence === "online";
  const validity =
    machine?.state === "verifying" || machine?.enrolled ? "It has been used." : describeExpiry(enrollment.expires_at);
  const unreachable = LOOPBACK.test(new URL(serverURL(workspace)).hostname) && (
    <p class="caution">
      This address works only on the server’s own host. For another, use one that it can reach; the server’s{" "}
      <code>--listen</code> and <code>--public-url</code> set that.
    </p>
  );

  return (
    <Dialog title={`Connect ${enrollment.name}`} wide onClose={onClose}>
      {machine?.pending_on && (
        <Alert caution heading="Re-enrollment is pending" message={describePending(machine.pending_on)} />
      )}
      {enrollment.authorized_key ? (
        <ol class="steps">
          <li>
            <h3>Paste this on the Machine</h3>
            <Copyable what="command" text={enrollment.command} />
            <p>It installs the relay from this server, checks it, and keeps it running. {validity}</p>
            {unreachable}
          </li>
          <li>
            <h3>Authorize the key, then press Enter there</h3>
            <Copyable what="key line" text={enrollment.authorized_key} />
            <p>
              Add this line to <code>~{machine?.user}/.ssh/authorized_keys</code>. OwlMux never edits that file.
            </p>
            <details>
              <summary>Enroll by hand</summary>
              <div class="stack">
                <p>
                  If <code>owlmux-relay</code> is there already, run this instead, and paste the token at its prompt.
                </p>
                <Copyable what="manual command" text={enrollment.manual_command} />
                <Copyable what="token" text={enrollment.token} />
              </div>
            </details>
          </li>
        </ol>
      ) : (
        <ol class="steps">
          <li>
            <h3>Install the relay yourself, and run this</h3>
            <Copyable what="manual command" text={enrollment.manual_command} />
            <p>
              Take <code>owlmux-relay</code> from a package or a build that you trust. A proxy-only Machine locks this
              server out, so it should run nothing that comes from here.
            </p>
            {unreachable}
          </li>
          <li>
            <h3>Paste this token at its prompt</h3>
            <Copyable what="token" text={enrollment.token} />
            <p>{validity}</p>
          </li>
          <li>
            <h3>Confirm at the prompt</h3>
            <p>
              It is proxy-only, so there is no key to authorize. If an OwlMux line is in <code>authorized_keys</code>,
              delete it.
            </p>
            <details>
              <summary>Use the server’s relay</summary>
              <div class="stack">
                <p>If you trust this server today, this one line does it all.</p>
                <Copyable what="command" text={enrollment.command} />
              </div>
            </details>
          </li>
        </ol>
      )}
      <div class="actions">
        <p class={online ? "progress done" : "progress"} role="status">
          {online ? <Icon name="check" /> : <Spinner />}
          {presence === "verifying" && machine?.proxy_only
            ? "Token accepted. Waiting for you to confirm…"
            : PROGRESS[presence]}
        </p>
        <button type="button" class={online ? "button primary" : "button"} onClick={onClose}>
          {online ? "Done" : "Close"}
        </button>
      </div>
    </Dialog>
  );
}

/** Stays current because every poll of the Machines renders the steps again. */
function describeExpiry(expiresAt: string): string {
  const left = Date.parse(expiresAt) - Date.now();
  if (left <= 0) return "It has expired. Close this and get a new token.";
  return `It works once, is shown only now, and expires in ${count(Math.max(1, Math.round(left / 60_000)), "minute")}.`;
}
