import { isAmbiguous, isTransient, type Problem } from "../../api/problem";
import { settings } from "../../state/settings";
import type { Tab } from "../../state/tab";
import type { Workspace } from "../../state/workspace";
import { Dot, Message } from "../../ui/feedback";
import { Spinner } from "../../ui/icons";
import { Toggle } from "../../ui/toggle";
import { useAction } from "../../ui/use-action";
import { OwnerLink, ProblemAlert } from "../problem";
import { endHeading } from "./end-heading";

const KEYS_IN_DOUBT = "Your last keys may not have arrived, and are not sent again.";
const NOTHING_TO_WATCH = "The session that this link showed is over.";

interface Props {
  workspace?: Workspace;
  tab: Tab;
  reason: Problem;
  trying: boolean;
}

/**
 * Takes the window bar's place, so that all of the last screen can still be read and copied.
 * It leaves the focus alone: someone still typing must not press its buttons by accident.
 */
export function Detached({ workspace, tab, reason, trying }: Props) {
  const { busy, problem, run } = useAction();
  const heading = endHeading(reason);
  // For a broken hop, the server's message says so itself.
  const keysInDoubt = tab.input.typed && isTransient(reason) && reason.code !== "owner_unreachable";
  const gone = reason.code === "ended" || reason.code === "replaced";
  const linkIsSpent = gone && tab.viaLink;
  const message = linkIsSpent ? NOTHING_TO_WATCH : reason.message;

  function reattach() {
    tab.reattach();
    tab.focusActivePane();
  }

  function automate(on: boolean) {
    settings.reattach.value = on;
    if (on) reattach();
  }

  return (
    <section class="detached" aria-label="Detached" data-reason={reason.code}>
      <div role="alert">
        <h2>
          <Dot tone={trying ? "waiting" : "bad"} />
          Detached
        </h2>
        {heading && <h3>{heading}</h3>}
        <Message text={keysInDoubt ? `${message} ${KEYS_IN_DOUBT}` : message} />
      </div>
      <div class="actions">
        <p class="progress" role="status">
          {trying && <Spinner />}
          {trying && "Trying…"}
        </p>
        {isTransient(reason) && !tab.viaLink && (
          <Toggle label="Reattach automatically" on={settings.reattach.value} onChange={automate} />
        )}
        {workspace && <OwnerLink workspace={workspace} problem={reason} />}
        {!linkIsSpent && (
          <button
            type="button"
            class={gone ? "button small" : "button small primary"}
            data-control="detached"
            aria-disabled={trying}
            onClick={reattach}
          >
            Reattach
          </button>
        )}
        {workspace && tab.mayWrite.value && (
          <button
            type="button"
            class={gone ? "button small primary" : "button small"}
            aria-disabled={busy}
            onClick={() => run((left) => workspace.newSession(tab.machine, "", left))}
          >
            New session
          </button>
        )}
      </div>
      {workspace && (
        <ProblemAlert workspace={workspace} problem={problem}>
          {isAmbiguous(problem) && (
            <button type="button" class="button small" onClick={() => workspace.showMachines(tab.machine.id)}>
              Show sessions
            </button>
          )}
        </ProblemAlert>
      )}
    </section>
  );
}
