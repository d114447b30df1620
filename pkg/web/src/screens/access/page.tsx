import type { ComponentType } from "preact";
import { type AccessSection, accessSections } from "../../state/access-sections";
import type { Workspace } from "../../state/workspace";
import { PendingChanges } from "../machines/pending";
import { Attachments } from "./attachments";
import { Audit } from "./audit";
import { Credentials } from "./credentials";
import { Devices } from "./devices";
import { Keys } from "./keys";
import { LimitsSection } from "./limits";
import { Links } from "./links";
import { describeScope } from "./words";

const SECTIONS: Record<AccessSection, ComponentType<{ workspace: Workspace }>> = {
  Keys,
  Devices,
  Links,
  "Open now": Attachments,
  "SSH credentials": Credentials,
  Limits: LimitsSection,
  Audit,
};

/** Only the section that is shown reads anything from the server. */
export function AccessPage({ workspace }: { workspace: Workspace }) {
  const offered = accessSections(workspace);
  const shown = offered.find((section) => section === workspace.place.value.access) ?? offered[0];
  const Shown = shown && SECTIONS[shown];
  const { name, role, machines } = workspace.me.value;
  return (
    <div class="page-column access-page">
      <div class="stack">
        <header class="page-header">
          <div>
            <h1>Access</h1>
            <p>
              <span class="name">
                You are <strong>{name}</strong>, {role} of {describeScope(machines?.map((machine) => machine.name))}
              </span>
            </p>
          </div>
        </header>
        <nav aria-label="Access sections">
          {offered.map((section) => (
            <button
              key={section}
              type="button"
              class="page-link"
              aria-current={section === shown ? "page" : undefined}
              onClick={() => workspace.showAccess(section)}
            >
              {section}
            </button>
          ))}
        </nav>
        <PendingChanges workspace={workspace} />
        {Shown && <Shown workspace={workspace} />}
      </div>
    </div>
  );
}
