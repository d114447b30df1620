import { Fragment } from "preact";
import { useRef } from "preact/hooks";
import { changedFields, type Limits } from "../../api/manage";
import type { Polled } from "../../state/polled";
import { showToast } from "../../state/toast";
import { usePolled } from "../../state/use-polled";
import type { Workspace } from "../../state/workspace";
import { Spinner } from "../../ui/icons";
import { CountField, DurationField, secondsIn } from "../../ui/inputs";
import { type FormField, useAction } from "../../ui/use-action";
import { ReasonField } from "../change-dialog";
import { ProblemAlert } from "../problem";
import { Reading, Section } from "./section";

const POLL_LIMITS_MS = 30_000;

export function LimitsSection({ workspace }: { workspace: Workspace }) {
  const limits = usePolled(() => workspace.manage.limits(), POLL_LIMITS_MS);
  return (
    <Section
      title="Limits"
      about="An attachment is a tab or an ssh proxy connection. A limit ends the attachment, and never the session."
    >
      <Reading workspace={workspace} source={limits} what="limits" />
      {limits.value.value && <LimitsForm workspace={workspace} source={limits} latest={limits.value.value} />}
    </Section>
  );
}

function LimitsForm({ workspace, source, latest }: { workspace: Workspace; source: Polled<Limits>; latest: Limits }) {
  // The fields follow others' changes, but never move under the user's hands.
  const form = useRef({ initial: latest, saved: latest, edited: false, edition: 0 }).current;
  if (!form.edited && !source.problem.value && Object.keys(changedFields(form.saved, latest)).length > 0) {
    Object.assign(form, { initial: latest, saved: latest, edition: form.edition + 1 });
  }
  const { initial } = form;
  const { busy, problem, submit } = useAction();

  async function save(field: FormField, left: AbortSignal) {
    const wanted = {
      per_key: Number(field("per_key")),
      per_machine: Number(field("per_machine")),
      idle_timeout: secondsIn(field, "idle_timeout"),
      max_duration: secondsIn(field, "max_duration"),
      audit_retention: secondsIn(field, "audit_retention"),
    };
    const change = changedFields(form.saved, wanted);
    if (Object.keys(change).length > 0) await workspace.manage.changeLimits(change, { left, reason: field("reason") });
    await source.refresh();
    Object.assign(form, { saved: wanted, edited: false });
    showToast("The limits are saved.");
  }

  return (
    <form class="card field-grid" onInput={() => Object.assign(form, { edited: true })} onSubmit={submit(save)}>
      <Fragment key={form.edition}>
        <CountField
          label="Attachments per key"
          name="per_key"
          initial={initial.per_key}
          hint="For named keys that have no limit of their own."
        />
        <CountField
          label="Attachments per Machine"
          name="per_machine"
          initial={initial.per_machine}
          hint="Unless the Machine has a limit of its own."
        />
        <DurationField
          label="Idle timeout"
          name="idle_timeout"
          initial={initial.idle_timeout}
          usualUnit="minutes"
          zero="None"
          hint="Ends one that nothing is typed in for this long. Links are exempt."
        />
        <DurationField
          label="Longest attachment"
          name="max_duration"
          initial={initial.max_duration}
          usualUnit="hours"
          zero="No limit"
          hint="Ends it after this long, even if it is in use."
        />
        <DurationField
          label="Keep the audit for"
          name="audit_retention"
          initial={initial.audit_retention}
          usualUnit="days"
          zero="Ever"
          hint="Older entries are deleted, and cannot be brought back."
        />
      </Fragment>
      <ReasonField />
      <div class="stack whole">
        <ProblemAlert workspace={workspace} problem={problem} />
        <div class="actions">
          <button type="submit" class="button primary" aria-disabled={busy}>
            {busy && <Spinner />}
            Save
          </button>
        </div>
      </div>
    </form>
  );
}
