import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { IssuedLink } from "../../api/sharing";
import { closeModal } from "../../state/modal";
import type { Tab } from "../../state/tab";
import type { Workspace } from "../../state/workspace";
import { Copyable } from "../../ui/copyable";
import { CloseRow, Dialog, SubmitRow } from "../../ui/dialog";
import { Field } from "../../ui/field";
import { type Options, Select } from "../../ui/inputs";
import { type FormField, useAction } from "../../ui/use-action";
import { addressWith, LoopbackWarning } from "../access/address";
import { describeDate } from "../access/words";
import { ProblemAlert } from "../problem";

/** In hours. */
const LIFETIMES: Options = [
  ["0.25", "15 minutes"],
  ["1", "1 hour"],
  ["8", "8 hours"],
  ["24", "1 day"],
  ["168", "7 days"],
  ["720", "30 days"],
];

export function ShareDialog({ workspace, tab }: { workspace: Workspace; tab: Tab }) {
  const { busy, problem, submit } = useAction();
  const [link, setLink] = useState<IssuedLink | undefined>(undefined);

  async function share(field: FormField, left: AbortSignal) {
    const terms = { name: field("name") || undefined, expires_in: Number(field("hours")) * 3600 };
    setLink(await workspace.manage.addLink(tab.machine.id, tab.session, terms, { left }));
  }

  return (
    <Dialog title={`Share ${tab.name.value}`} once={!!link} onClose={closeModal}>
      {link ? (
        <Issued workspace={workspace} link={link} />
      ) : (
        <form class="stack" onSubmit={submit(share)}>
          <p>
            Whoever has the link sees what every window of this session shows, from when they open it. They cannot type
            or read its history.
          </p>
          <Field label="Name" name="name" hint="Optional. Everyone in the session sees its visitors under this name." />
          <Select label="Expires after" name="hours" options={LIFETIMES} initial="1" />
          <ProblemAlert workspace={workspace} problem={problem} />
          <SubmitRow verb="Create link" busy={busy} onCancel={closeModal} />
        </form>
      )}
    </Dialog>
  );
}

function Issued({ workspace, link }: { workspace: Workspace; link: IssuedLink }) {
  const address = addressWith(workspace, "watch", link.token);
  const box = useRef<HTMLDivElement>(null);
  // The button that had the focus is gone.
  useLayoutEffect(() => box.current?.querySelector("button")?.focus(), []);
  return (
    <div ref={box} class="stack">
      <p>Copy the link now: it cannot be shown again.</p>
      <Copyable what="link" text={address} />
      <LoopbackWarning address={address} who="Others" />
      <p class="note">It works until {describeDate(link.expires_at)}, unless you revoke it under Access, Links.</p>
      <CloseRow label="Done" primary onClose={closeModal} />
    </div>
  );
}
