// An audit entry in plain words. What is not known here is shown as it is stored.
import type { AuditEntry } from "../../api/manage";
import type { Workspace } from "../../state/workspace";
import type { Options } from "../../ui/inputs";

export function topicsFor(_: Workspace): Options {
  return [["", "Anything"]];
}

export function describeEntry({ action, subject, machine, reason }: AuditEntry) {
  return { deed: `${action} ${subject}`, facts: [machine], why: reason };
}
