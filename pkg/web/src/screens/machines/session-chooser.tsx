import { useId, useLayoutEffect, useMemo } from "preact/hooks";
import type { Machine, Session } from "../../api/http";
import { isAmbiguous, isTransient } from "../../api/problem";
import { Polled } from "../../state/polled";
import type { Workspace } from "../../state/workspace";
import { Empty, Loading } from "../../ui/feedback";
import { VERBATIM } from "../../ui/field";
import { count, timeAgo } from "../../ui/format";
import { Icon, Spinner } from "../../ui/icons";
import type { Action } from "../../ui/use-action";
import { ProblemAlert, ReadAgain } from "../problem";

const POLL_SESSIONS_MS = 2_000;

interface Props {
  workspace: Workspace;
  machine: Machine;
  opening: Action;
}

export function SessionChooser({ workspace, machine, opening }: Props) {
  const polled = useMemo(
    () => new Polled(() => workspace.client.sessions(machine.id), POLL_SESSIONS_MS),
    [workspace, machine.id],
  );
  const mayWrite = workspace.may("write");
  const ambiguous = isAmbiguous(opening.problem);
  // Starting reads at once: a new owner voids the last one's retry_after, and an unknown outcome needs a fresh list.
  useLayoutEffect(() => polled.start(), [polled, machine.epoch, ambiguous]);
  const problem = polled.problem.value;
  const sessions = problem ? undefined : polled.value.value;
  // A refusal that could pass by itself has passed once the list can be read again.
  useLayoutEffect(() => {
    if (!problem && opening.problem && isTransient(opening.problem)) opening.dismiss();
  }, [problem]);

  return (
    <section class="stack" aria-label="Sessions">
      <div class="sessions-header">
        <h2>Sessions</h2>
        {mayWrite && (
          <form onSubmit={opening.submit((field, left) => workspace.newSession(machine, field("name"), left))}>
            <input type="text" name="name" aria-label="Session name" placeholder="Name (optional)" {...VERBATIM} />
            <button type="submit" class="button primary" aria-disabled={opening.busy}>
              {opening.busy ? <Spinner /> : <Icon name="plus" />}
              New session
            </button>
          </form>
        )}
      </div>
      <ProblemAlert
        workspace={workspace}
        problem={opening.problem?.code === problem?.code ? undefined : opening.problem}
      >
        {ambiguous && <ReadAgain source={polled}>Refresh the list</ReadAgain>}
      </ProblemAlert>
      <ProblemAlert workspace={workspace} problem={problem}>
        <ReadAgain source={polled}>Retry</ReadAgain>
      </ProblemAlert>
      {!sessions && !problem && <Loading>Asking tmux…</Loading>}
      {sessions?.length === 0 && (
        <Empty icon="prompt" title="No sessions yet">
          <p>
            {mayWrite
              ? "Start one here, or run tmux on the Machine and it will appear."
              : "They appear here as soon as tmux runs on the Machine."}
          </p>
        </Empty>
      )}
      {sessions && sessions.length > 0 && (
        <ul class="session-list card">
          {sessions.map((session) => (
            <SessionRow
              key={`${session.server} ${session.id}`}
              session={session}
              onOpen={() => opening.run(() => workspace.openSession(machine, session))}
            />
          ))}
        </ul>
      )}
    </section>
  );
}

function SessionRow({ session, onOpen }: { session: Session; onOpen(): void }) {
  const factsId = useId();
  return (
    <li class="row">
      <span class="tile">
        <Icon name="prompt" />
      </span>
      <div class="session-text">
        <button type="button" data-session={session.name} aria-describedby={factsId} onClick={onOpen}>
          <strong class="name">{session.name}</strong>
        </button>
        <p class="facts" id={factsId}>
          <code class="name">{session.command}</code> <span>{count(session.windows, "window")}</span>{" "}
          {session.attached > 0 && <span>{count(session.attached, "native client")}</span>}
        </p>
      </div>
      <time dateTime={session.activity}>{timeAgo(session.activity)}</time>
      <Icon name="chevron" />
    </li>
  );
}
