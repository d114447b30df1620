import { useState } from "preact/hooks";
import type { OpenAttachment } from "../../api/manage";
import { usePolled } from "../../state/use-polled";
import type { Workspace } from "../../state/workspace";
import { Empty } from "../../ui/feedback";
import { timeSince } from "../../ui/format";
import { Item, Listing, Section } from "./section";
import { useSessionNames } from "./use-session-names";
import { WithdrawDialog } from "./withdraw-dialog";
import { describeTraffic } from "./words";

const POLL_ATTACHMENTS_MS = 2_000;

export function Attachments({ workspace }: { workspace: Workspace }) {
  const attachments = usePolled(() => workspace.manage.attachments(), POLL_ATTACHMENTS_MS);
  const [ending, setEnding] = useState<OpenAttachment | undefined>(undefined);
  const nameOf = useSessionNames(workspace, attachments.value.value ?? []);
  const place = (open: OpenAttachment) =>
    open.kind === "proxy" ? `ssh to ${open.machine}` : `${nameOf(open)} on ${open.machine}`;
  const clustered = workspace.nodes.clustered.value;

  return (
    <Section
      title="Open now"
      about={`${workspace.may("manage") ? "Everyone’s" : "Your"} tabs and ssh proxy connections, on every device.`}
    >
      <Listing
        workspace={workspace}
        source={attachments}
        what="attachments"
        text={(open) => `${open.actor} ${place(open)} ${open.via} ${open.address} ${open.node}`}
        empty={
          <Empty icon="prompt" title="Nobody is attached">
            <p>A tab or an ssh proxy connection is listed here for as long as it is open.</p>
          </Empty>
        }
      >
        {(open) => (
          <Item
            key={open.id}
            name={open.actor}
            badges={[open.kind === "proxy" && "ssh proxy", open.kind === "link" && "guest by link"]}
            state={open.ending ? { tone: "waiting", label: `ending on node ${open.node}` } : undefined}
            facts={[
              <strong key="place">{place(open)}</strong>,
              `for ${timeSince(open.started_at)}`,
              open.via,
              open.address && `from ${open.address}`,
              clustered && `node ${open.node}`,
              describeTraffic(open.bytes_in, open.bytes_out),
            ]}
          >
            <button
              type="button"
              class="button small"
              aria-label={`End ${place(open)} for ${open.actor}`}
              onClick={() => setEnding(open)}
            >
              End
            </button>
          </Item>
        )}
      </Listing>
      {ending && (
        <WithdrawDialog
          workspace={workspace}
          title={`End ${place(ending)} for ${ending.actor}?`}
          verb="End"
          source={attachments}
          id={ending.id}
          words={{ pending: `Ending ${place(ending)}`, listed: "it is still open.", gone: "it has ended." }}
          send={(intent) => workspace.manage.endAttachment(ending.id, intent)}
          onClose={() => setEnding(undefined)}
        >
          <p>
            {ending.kind === "proxy"
              ? "The ssh connection breaks."
              : "The tab detaches, and its session keeps running."}{" "}
            They can connect again, for as long as their key or link works.
          </p>
        </WithdrawDialog>
      )}
    </Section>
  );
}
