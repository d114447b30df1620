import type { Problem } from "../../api/http";
import type { Tab } from "../../state/tab";
import type { Workspace } from "../../state/workspace";
import { Alert, Dot, Message } from "../../ui/feedback";
import { Spinner } from "../../ui/icons";
import { useAction } from "../../ui/use-action";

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
  const { busy, error, run } = useAction();
  const gone = reason.code === "ended" || reason.code === "replaced";

  function reattach() {
    tab.reattach();
    tab.focusActivePane();
  }

  return (
    <section class="detached" aria-label="Detached" data-reason={reason.code}>
      <div role="alert">
        <h2>
          <Dot tone={trying ? "waiting" : "bad"} />
          Detached
        </h2>
        <Message text={reason.message} />
      </div>
      <div class="actions">
        <p class="progress" role="status">
          {trying && <Spinner />}
          {trying && "Trying…"}
        </p>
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
          onClick={() => run(() => workspace.newSession(tab.machine))}
        >
          New session
        </button>
      </div>
      <Alert message={error} />
    </section>
  );
}
