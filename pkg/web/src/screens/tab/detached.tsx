import { isAmbiguous, isTransient, type Problem } from "../../api/problem";
import { settings } from "../../state/settings";
import type { Tab } from "../../state/tab";
import type { Workspace } from "../../state/workspace";
import { Dot, Message } from "../../ui/feedback";
import { Spinner } from "../../ui/icons";
import { Toggle } from "../../ui/toggle";
import { useAction } from "../../ui/use-action";
import { HEADINGS, OwnerLink, ProblemAlert } from "../problem";

const KEYS_IN_DOUBT = "Your last keys may not have arrived, and are not sent again.";

interface Props {
  workspace: Workspace;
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
  const heading = HEADINGS[reason.code];
  // For a broken hop, the server's message says so itself.
  const keysInDoubt = tab.typed && isTransient(reason) && reason.code !== "owner_unreachable";
  const gone = reason.code === "ended" || reason.code === "replaced";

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
        <Message text={keysInDoubt ? `${reason.message} ${KEYS_IN_DOUBT}` : reason.message} />
      </div>
      <div class="actions">
        <p class="progress" role="status">
          {trying && <Spinner />}
          {trying && "Trying…"}
        </p>
        {isTransient(reason) && (
          <Toggle label="Reattach automatically" on={settings.reattach.value} onChange={automate} />
        )}
        <OwnerLink workspace={workspace} problem={reason} />
        <button
          type="button"
          class={gone ? "button small" : "button small primary"}
          data-control="detached"
          aria-disabled={trying}
          onClick={reattach}
        >
          Reattach
        </button>
        <button
          type="button"
          class={gone ? "button small primary" : "button small"}
          aria-disabled={busy}
          onClick={() => run((left) => workspace.newSession(tab.machine, "", left))}
        >
          New session
        </button>
      </div>
      <ProblemAlert workspace={workspace} problem={problem}>
        {isAmbiguous(problem) && (
          <button type="button" class="button small" onClick={() => workspace.showMachines(tab.machine.id)}>
            Show sessions
          </button>
        )}
      </ProblemAlert>
    </section>
  );
}
