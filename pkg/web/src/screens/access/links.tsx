import { useState } from "preact/hooks";
import type { ShareLink } from "../../api/sharing";
import { usePolled } from "../../state/use-polled";
import type { Workspace } from "../../state/workspace";
import { Empty } from "../../ui/feedback";
import { Item, Listing, Section } from "./section";
import { WithdrawDialog } from "./withdraw-dialog";
import { describeDate } from "./words";

const POLL_LINKS_MS = 2_000;

const placeOf = (link: ShareLink) => `${link.session_name} on ${link.machine_name}`;

export function Links({ workspace }: { workspace: Workspace }) {
  const links = usePolled(() => workspace.manage.links(), POLL_LINKS_MS);
  const [revoking, setRevoking] = useState<ShareLink | undefined>(undefined);

  return (
    <Section title="Links" about="Each lets whoever has it watch one session, with no key and no history.">
      <Listing
        workspace={workspace}
        source={links}
        what="links"
        text={(link) => `${link.name} ${placeOf(link)} ${link.key}`}
        empty={
          <Empty icon="eye" title="Nothing is shared">
            <p>To make a link, open a session and choose “Share…” in its menu.</p>
          </Empty>
        }
      >
        {(link) => (
          <Item
            key={link.id}
            name={link.name}
            state={
              link.watchers > 0
                ? { tone: "good", label: `${link.watchers} watching` }
                : { tone: "off", label: "nobody watching" }
            }
            facts={[
              <strong key="place">{placeOf(link)}</strong>,
              `by ${link.key}`,
              `until ${describeDate(link.expires_at)}`,
            ]}
          >
            <button
              type="button"
              class="button small"
              aria-label={`Revoke ${link.name}`}
              onClick={() => setRevoking(link)}
            >
              Revoke
            </button>
          </Item>
        )}
      </Listing>
      {revoking && (
        <WithdrawDialog
          workspace={workspace}
          title={`Revoke ${revoking.name}?`}
          verb="Revoke"
          source={links}
          id={revoking.id}
          words={{ pending: `Revoking ${revoking.name}`, listed: "it still works.", gone: "it is revoked." }}
          send={(intent) => workspace.manage.removeLink(revoking.id, intent)}
          onClose={() => setRevoking(undefined)}
        >
          <p>Whoever watches {placeOf(revoking)} by this link stops seeing it at once. The session is not affected.</p>
        </WithdrawDialog>
      )}
    </Section>
  );
}
