import { useLayoutEffect, useRef } from "preact/hooks";
import { asProblem } from "../../api/problem";
import { notifying, setNotifications } from "../../state/notifications";
import type { Entry } from "../../state/overview";
import { showToast } from "../../state/toast";
import type { Workspace } from "../../state/workspace";
import { Empty, Loading } from "../../ui/feedback";
import { count } from "../../ui/format";
import { Icon } from "../../ui/icons";
import { ProblemAlert, ReadAgain } from "../problem";
import { SessionCard } from "./card";
import { UnreadList, unreadMachines } from "./unread";
import { useSteadyOrder } from "./use-steady-order";

export function OverviewPage({ workspace }: { workspace: Workspace }) {
  const { overview, machines } = workspace;
  useLayoutEffect(() => overview.start(), [overview]);
  const sessions = overview.sessions.value;
  const needy = sessions.filter(({ mark }) => mark);
  const list = useRef<HTMLUListElement>(null);
  const cards = useSteadyOrder(list, [...needy, ...sessions.filter(({ mark }) => !mark)]);
  const unread = machines.problem.value ? [] : unreadMachines(workspace);
  const away = unread.filter(({ machine, problem }) => problem || !machine.online).length;
  const loading = !machines.value.value || away < unread.length;

  const open = ({ machine, session, window }: Entry) => {
    try {
      workspace.jumpTo(machine, session, window);
    } catch (error) {
      showToast(asProblem(error).message);
    }
  };

  return (
    <div class="page-column overview-page">
      <div class="stack">
        <header class="page-header">
          <h1>Overview</h1>
          <button
            type="button"
            class="button small"
            role="switch"
            aria-checked={notifying.value}
            onClick={() => setNotifications(!notifying.value)}
          >
            <Icon name="bell" />
            Notifications
            <span class="switch" />
          </button>
          <p>
            <strong role="status">
              {needy.length > 0 && `${needy.length} need${needy.length === 1 ? "s" : ""} you`}
            </strong>
            <span class={away > 0 && needy.length > 0 ? "wide-only" : undefined}>
              {count(sessions.length, "session")}
            </span>
            {away > 0 && <span>{count(away, "Machine")} unavailable</span>}
          </p>
        </header>
        <ProblemAlert workspace={workspace} problem={machines.problem.value}>
          <ReadAgain source={machines}>Retry</ReadAgain>
        </ProblemAlert>
        <ul ref={list} class="session-cards" aria-label="Sessions" hidden={cards.length === 0}>
          {cards.map(({ item, gone }) => (
            <SessionCard key={item.key} entry={item} gone={gone} onOpen={() => open(item)} />
          ))}
        </ul>
        {cards.length === 0 &&
          !machines.problem.value &&
          (loading ? <Loading>Asking tmux…</Loading> : <NoSessions workspace={workspace} />)}
        <UnreadList workspace={workspace} unread={unread} />
      </div>
    </div>
  );
}

function NoSessions({ workspace }: { workspace: Workspace }) {
  return (
    <Empty icon="prompt" title="No sessions to show">
      <p>Every session on every Machine appears here, and those that need you come first.</p>
      <button type="button" class="button primary" onClick={() => workspace.showMachines()}>
        Start a session
      </button>
    </Empty>
  );
}
