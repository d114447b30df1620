import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { hasSessions } from "../../api/http";
import { notifying, setNotifications } from "../../state/notifications";
import { type Entry, MAX_WATCHED } from "../../state/overview";
import { toastFailure } from "../../state/toast";
import type { Workspace } from "../../state/workspace";
import { Empty, Loading } from "../../ui/feedback";
import { count } from "../../ui/format";
import { Icon } from "../../ui/icons";
import { Filter, NoMatch, useCap } from "../../ui/use-narrowing";
import { ProblemAlert, ReadAgain } from "../problem";
import { SessionCard } from "./card";
import { UnreadList, unreadMachines } from "./unread";
import { useSteadyOrder } from "./use-steady-order";

const CARDS_STEP = 200;

export function OverviewPage({ workspace }: { workspace: Workspace }) {
  const { overview, machines } = workspace;
  useLayoutEffect(() => overview.start(), [overview]);
  const sessions = overview.sessions.value;
  const needy = sessions.filter(({ mark }) => mark);
  const list = useRef<HTMLUListElement>(null);
  const ordered = useSteadyOrder(list, [...needy, ...sessions.filter(({ mark }) => !mark)]);
  const { shown: cards, more } = useCap(ordered, CARDS_STEP);
  const unread = machines.problem.value ? [] : unreadMachines(workspace);
  const away = unread.filter(({ machine, problem }) => problem || !machine.online).length;
  const loading = !machines.value.value || away < unread.length;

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
        <MachineChoice workspace={workspace} />
        <ul ref={list} class="session-cards" aria-label="Sessions" hidden={cards.length === 0}>
          {cards.map(({ item, gone }) => (
            <Card key={item.key} workspace={workspace} entry={item} gone={gone} />
          ))}
        </ul>
        {more}
        {cards.length === 0 &&
          !machines.problem.value &&
          (loading ? <Loading>Asking tmux…</Loading> : <NoSessions workspace={workspace} />)}
        <UnreadList workspace={workspace} unread={unread} />
      </div>
    </div>
  );
}

function Card({ workspace, entry, gone }: { workspace: Workspace; entry: Entry; gone: boolean }) {
  const open = () => toastFailure(() => workspace.jumpTo(entry.machine, entry.session, entry.window));
  return useMemo(() => <SessionCard entry={entry} gone={gone} onOpen={open} />, [workspace, entry, gone]);
}

/** Appears when there are more Machines than can be watched. */
function MachineChoice({ workspace: { overview, machines } }: { workspace: Workspace }) {
  const total = machines.value.value?.length ?? 0;
  const query = overview.filter.value;
  if (total <= MAX_WATCHED && query === "") return null;
  const [watched, online] = [overview.watched.value.length, overview.chosen.value.filter(hasSessions).length];
  function choose(text: string) {
    overview.filter.value = text;
  }
  return (
    <div class="machine-choice">
      <Filter what="Machines" total={total} query={query} onChange={choose} />
      {watched < online && (
        <p>{`Watching ${watched} of ${online.toLocaleString()} online Machines. Filter to see others.`}</p>
      )}
    </div>
  );
}

function NoSessions({ workspace }: { workspace: Workspace }) {
  if (workspace.overview.filter.value && workspace.overview.chosen.value.length === 0) return <NoMatch />;
  return (
    <Empty icon="prompt" title="No sessions to show">
      <p>Every session on every Machine appears here, and those that need you come first.</p>
      <button type="button" class="button primary" onClick={() => workspace.showMachines()}>
        Start a session
      </button>
    </Empty>
  );
}
