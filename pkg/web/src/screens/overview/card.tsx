import { useId } from "preact/hooks";
import { describeMark } from "../../api/overview";
import type { Entry } from "../../state/overview";
import { Dot } from "../../ui/feedback";
import { count, timeAgo } from "../../ui/format";
import { MarkIcon } from "./mark";

// Output as recent as this means that the session is at work.
const BUSY_MS = 5_000;

interface Props {
  entry: Entry;
  /** It is no longer listed, and only keeps its place. */
  gone: boolean;
  onOpen(): void;
}

export function SessionCard({ entry, gone, onOpen }: Props) {
  const id = useId();
  const { machine, session, windows, activity, preview } = entry;
  const mark = gone ? undefined : entry.mark;
  const window = windows.find(({ id }) => id === entry.window);
  const others = windows.filter((other) => other.needs_you && other !== window).length;
  const busy = !gone && !mark && Date.now() - Date.parse(activity) < BUSY_MS;
  return (
    <li class={gone ? "card session-card gone" : "card session-card"} data-needs-you={mark?.reason}>
      <header>
        <button
          type="button"
          data-session={session.name}
          aria-describedby={`${id}-machine ${id}-state`}
          onClick={onOpen}
        >
          <strong class="name">{session.name}</strong>
        </button>
        <span class="name machine" id={`${id}-machine`}>
          {machine.name}
        </span>
        {busy && <Dot tone="good" />}
        <time dateTime={activity}>{busy ? "active" : timeAgo(activity)}</time>
      </header>
      <p class="facts">
        <code class="name">{session.command}</code>
        {windows.length > 1 && (
          <span class="name">
            window {window?.index}: {window?.name}
          </span>
        )}
        {session.attached > 0 && <span>{count(session.attached, "native client")}</span>}
      </p>
      <div class="preview">
        <pre>{preview.join("\n")}</pre>
      </div>
      <p class="state" id={`${id}-state`}>
        {gone && "No longer listed"}
        {mark && (
          <>
            <MarkIcon mark={mark} />
            <strong>Needs you</strong> <span class="name">{describeMark(mark)}</span>{" "}
            {others > 0 && <span class="more">+{count(others, "window")}</span>}
          </>
        )}
      </p>
    </li>
  );
}
