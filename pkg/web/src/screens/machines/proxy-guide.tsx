import type { Machine } from "../../api/http";
import type { Workspace } from "../../state/workspace";
import { Copyable } from "../../ui/copyable";
import { Alert } from "../../ui/feedback";
import { shellQuote } from "../../ui/format";
import { serverURL } from "./server-url";

/** A Machine may be called anything, but ssh takes few characters in a host's name. The others go by their id. */
const HOST_NAME = /^\w[\w.-]*$/;

/** How to reach a Machine with one's own ssh. */
export function ProxyGuide({ workspace, machine }: { workspace: Workspace; machine: Machine }) {
  const host = HOST_NAME.test(machine.name) ? machine.name : machine.id;
  // ssh expands % in a ProxyCommand, and then gives it to a shell.
  const proxy = `owlmux-server proxy --server ${shellQuote(serverURL(workspace))} ${host}`.replaceAll("%", "%%");
  const config = [`Host ${host}`, machine.user && `  User ${machine.user}`, `  ProxyCommand ${proxy}`];
  const destination = `${machine.user.startsWith("-") ? "-- " : ""}${shellQuote(machine.user ? `${machine.user}@${host}` : host)}`;
  return (
    <section class="stack proxy-guide" aria-label="Connect with ssh">
      {!workspace.me.value.proxy && (
        <Alert caution message="Your key may not use the ssh proxy. An admin can allow it, under Access." />
      )}
      <p>
        With your OwlMux key in <code>OWLMUX_API_KEY</code>, and your own SSH key authorized on the Machine:
      </p>
      <Copyable what="ssh command" text={`ssh -o ProxyCommand=${shellQuote(proxy)} ${destination}`} />
      <p>
        Or add this to <code>~/.ssh/config</code>, for scp and the rest too:
      </p>
      <Copyable what="ssh configuration" text={config.filter(Boolean).join("\n")} />
    </section>
  );
}
