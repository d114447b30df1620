import type { Ability } from "../api/me";
import type { Workspace } from "./workspace";

/** The sections of the Access page, and what each needs beyond a key. */
const NEEDS = {
  Keys: "administer",
  Devices: undefined,
  Links: "write",
  "Open now": undefined,
  "SSH credentials": "administer",
  Limits: "administer",
  Audit: "manage",
} satisfies Record<string, Ability | undefined>;

export type AccessSection = keyof typeof NEEDS;

export function accessSections(workspace: Workspace): AccessSection[] {
  return Object.entries(NEEDS)
    .filter(([, ability]) => !ability || workspace.may(ability))
    .map(([section]) => section as AccessSection);
}
