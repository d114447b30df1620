import { useRef, useState } from "preact/hooks";
import type { AuditEntry, AuditFilter, Manage } from "../../api/manage";
import { ApiError } from "../../api/problem";
import { usePolled } from "../../state/use-polled";
import type { Workspace } from "../../state/workspace";
import { Empty } from "../../ui/feedback";
import { Field } from "../../ui/field";
import { timeStamp } from "../../ui/format";
import { Icon, Spinner } from "../../ui/icons";
import { DateField, Select } from "../../ui/inputs";
import { saveFile } from "../../ui/save-file";
import { fieldsOf, useAction } from "../../ui/use-action";
import { ProblemAlert } from "../problem";
import { describeEntry, topicsFor } from "./audit-words";
import { Facts, Reading, Section } from "./section";
import { describeMoment } from "./words";

const POLL_AUDIT_MS = 5_000;
const TYPING_PAUSE_MS = 300;
const PAGE = 50;
const DOWNLOAD_PAGE = 1_000;
const MAX_DOWNLOAD = 100_000;

export function Audit({ workspace }: { workspace: Workspace }) {
  // `before` has the last id of each newer page.
  const [{ filter, before }, setQuery] = useState<{ filter: AuditFilter; before: number[] }>({
    filter: {},
    before: [],
  });
  // One more than a page tells whether there is an older one.
  const page = usePolled(() => workspace.manage.audit(filter, PAGE + 1, before.at(-1)), POLL_AUDIT_MS, [
    JSON.stringify([filter, before]),
  ]);
  const entries = page.value.value?.slice(0, PAGE);
  const last = page.value.value?.[PAGE] && entries?.at(-1);
  const saving = useAction();
  const form = useRef<HTMLFormElement>(null);
  const typing = useRef<number | undefined>(undefined);

  function applyFilter(event: Event) {
    event.preventDefault();
    clearTimeout(typing.current);
    const apply = () => form.current && setQuery({ filter: filterIn(form.current), before: [] });
    typing.current = setTimeout(apply, TYPING_PAUSE_MS);
  }

  function turnTo(newer: number[]) {
    setQuery({ filter, before: newer });
    form.current?.scrollIntoView({ block: "nearest" });
  }

  return (
    <Section
      title="Audit"
      about="Who did what, when and why. Nothing that was typed or shown is recorded."
      actions={
        <button
          type="button"
          class="button"
          aria-disabled={saving.busy}
          onClick={() => saving.run((left) => download(workspace.manage, filter, left))}
        >
          {saving.busy ? <Spinner /> : <Icon name="download" />}
          Download JSON
        </button>
      }
    >
      <form ref={form} class="audit-filters" aria-label="Filters" onInput={applyFilter} onSubmit={applyFilter}>
        <Field label="Who" name="actor" placeholder="Anyone" />
        <Field label="Machine" name="machine" placeholder="Any" />
        <Select label="What" name="action" options={topicsFor(workspace)} />
        <DateField label="From" name="from" />
        <DateField label="To" name="to" />
      </form>
      <ProblemAlert workspace={workspace} problem={saving.problem} />
      <Reading workspace={workspace} source={page} what="the audit" />
      {entries?.length === 0 && (
        <Empty icon="search" title="No entries">
          <p>
            {Object.values(filter).some(Boolean)
              ? "None matches these filters. A name must be given in full."
              : "Every change, and every attachment, leaves one here."}
          </p>
        </Empty>
      )}
      {entries && entries.length > 0 && (
        <ol class="card" aria-label="Entries">
          {entries.map((entry) => (
            <Entry key={entry.id} entry={entry} />
          ))}
        </ol>
      )}
      {(last || before.length > 0) && (
        <div class="list-rest">
          {before.length > 0 && (
            <button key="newer" type="button" class="button small" onClick={() => turnTo(before.slice(0, -1))}>
              Newer
            </button>
          )}
          <span>Page {before.length + 1}</span>
          {(last || !entries) && (
            <button key="older" type="button" class="button small" onClick={() => last && turnTo([...before, last.id])}>
              Older
            </button>
          )}
        </div>
      )}
    </Section>
  );
}

function Entry({ entry }: { entry: AuditEntry }) {
  const { deed, facts, why } = describeEntry(entry);
  return (
    <li class="audit-entry" data-action={entry.action}>
      <p>
        <bdi>{entry.actor}</bdi> {deed}
      </p>
      <time dateTime={entry.time}>{describeMoment(entry.time)}</time>
      <Facts facts={[why && <q key="why">{why}</q>, ...facts, entry.via, entry.address && `from ${entry.address}`]} />
    </li>
  );
}

/** Days are the user's own, and both ends count. */
function filterIn(form: HTMLFormElement): AuditFilter {
  const field = fieldsOf(form);
  const midnight = (day: string, daysLater: number) => {
    const date = new Date(`${day}T00:00`);
    date.setDate(date.getDate() + daysLater);
    return date.toJSON() ?? undefined;
  };
  return {
    actor: field("actor"),
    action: field("action"),
    machine: field("machine"),
    since: midnight(field("from"), 0),
    until: midnight(field("to"), 1),
  };
}

/** Saves every entry that matches, as the API gives them. */
async function download(manage: Manage, filter: AuditFilter, left: AbortSignal): Promise<void> {
  const lines: string[] = [];
  let page: AuditEntry[] = [];
  do {
    page = await manage.audit(filter, DOWNLOAD_PAGE, page.at(-1)?.id);
    if (left.aborted) return;
    lines.push(...page.map((entry) => JSON.stringify(entry)));
    if (lines.length > MAX_DOWNLOAD) {
      throw new ApiError(
        "too_large",
        `More than ${MAX_DOWNLOAD.toLocaleString()} entries match. Choose fewer days, or use \`owlmux-server audit --json\`.`,
      );
    }
  } while (page.length === DOWNLOAD_PAGE);
  saveFile(`owlmux-audit-${timeStamp()}.json`, [`[\n${lines.join(",\n")}\n]\n`]);
}
