import { useId, useLayoutEffect, useMemo } from "preact/hooks";
import type { Machine, Session } from "../../api/http";
import { Polled } from "../../state/polled";
import type { Workspace } from "../../state/workspace";
import { Alert, Empty, Loading } from "../../ui/feedback";
import { VERBATIM } from "../../ui/field";
import { count, timeAgo } from "../../ui/format";
import { Icon, Spinner } from "../../ui/icons";
import { useAction } from "../../ui/use-action";

const POLL_SESSIONS_MS = 2_000;

export function SessionChooser({ workspace, machine }: { workspace: Workspace; machine: Machine }) {
  const polled = useMemo(
    () => new Polled(() => workspace.client.sessions(machine.id), POLL_SESSIONS_MS),
    [workspace, machine.id],
  );
  useLayoutEffect(() => polled.start(), [polled]);
  const opening = useAction();
  const retrying = useAction();
  const problem = polled.problem.value;
  const sessions = problem ? undefined : polled.value.value;

  return (
    <section class="stack" aria-label="Sessions">
      <div class="sessions-header">
        <h2>Sessions</h2>
        <form onSubmit={opening.submit((field) => workspace.newSession(machine, field("name")))}>
          <input type="text" name="name" aria-label="Session name" placeholder="Name (optional)" {...VERBATIM} />
          <button type="submit" class="button primary" aria-disabled={opening.busy}>
            {opening.busy ? <Spinner /> : <Icon name="plus" />}
            New session
          </button>
        </form>
      </div>
      <Alert message={opening.error} />
      <Alert message={problem?.message}>
        <button
          type="button"
          class="button small"
          aria-disabled={retrying.busy}
          onClick={() => retrying.run(() => polled.refresh())}
        >
          Retry
        </button>
      </Alert>
      {!sessions && !problem && <Loading>Asking tmux…</Loading>}
      {sessions?.length === 0 && (
        <Empty icon="prompt" title="No sessions yet">
          <p>Start one here, or run tmux on the Machine and it will appear.</p>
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
