// An audit entry in plain words. What is not known here is shown as it is stored.
import type { ComponentChildren } from "preact";
import type { AuditEntry } from "../../api/manage";
import type { Workspace } from "../../state/workspace";
import { byteSize, count } from "../../ui/format";
import type { Options } from "../../ui/inputs";
import { describeDate, describeDuration, describeScope } from "./words";

/** A word in braces is the entry's subject or Machine, or a field of its detail. */
const DEEDS: Record<string, string | undefined> = {
  "attachment.end": "was attached to session {session} on {machine}",
  "attachment.dismiss": "ended an attachment of {key} on {machine}",
  "backup.restore": "restored the backup of {subject}",
  "credential.add": "generated the SSH credential {subject}",
  "credential.default": "made {subject} the default SSH credential",
  "credential.rename": "renamed the SSH credential {old_name} to {subject}",
  "credential.retire": "retired the SSH credential {subject}",
  "credential.rotate": "began to replace the SSH credential {subject} with {replacement}",
  "device.add": "signed in the device {subject}",
  "device.invite": "made a code to sign in a device",
  "device.sign_out": "signed out the device {subject} of {key}",
  "file.download": "downloaded a file in session {subject} on {machine}",
  "file.upload": "uploaded files in session {subject} on {machine}",
  "key.add": "added the key {subject}",
  "key.change": "changed the key {subject}",
  "key.disable": "disabled the key {subject}",
  "key.enable": "enabled the key {subject}",
  "key.replace": "replaced the key {subject}",
  "key.revoke": "revoked the key {subject}",
  "limits.change": "changed the limits",
  "link.add": "shared session {session} on {machine}, as {subject}",
  "link.revoke": "revoked the link {subject} to session {session} on {machine}",
  "machine.activate": "finished enrolling {machine}",
  "machine.add": "added the Machine {machine}",
  "machine.disable": "disabled {machine}",
  "machine.enable": "enabled {machine}",
  "machine.limit": "changed the limit of {machine}",
  "machine.rebind": "moved {machine} from the SSH credential {old_credential} to {subject}",
  "machine.reenroll": "began to re-enroll {machine}",
  "machine.remove": "removed the Machine {machine}",
  "machine.rename": "renamed {old_name} to {machine}",
  "machine.token": "issued a new token for {machine}",
  "machine.token_used": "used the token of {machine}",
  "node.drain": "drained the node {subject}",
  "node.fence": "fenced the node {subject}",
  "pane.kill": "killed the pane {pane} of session {subject} on {machine}",
  "pane.read": "read panes on {machine}",
  "pane.send": "typed into {subject} on {machine}",
  "session.create": "started the session {subject} on {machine}",
  "session.kill": "killed the session {subject} on {machine}",
  "secret.rotate": "rotated the Deployment’s secret",
  "window.kill": "killed the window {window} of session {subject} on {machine}",
};

const PROXY_DEED = "used the ssh proxy to {machine}";

const ENDINGS: Record<string, string | undefined> = {
  closed: "closed",
  session: "session",
  machine_lost: "Machine lost",
  revoked: "access ended",
  limit: "limit reached",
  fence: "node stopped serving",
  node_died: "node died",
};

const TOPICS = [
  ["", "Anything"],
  ["attachment", "Attachments"],
  ["machine", "Machines"],
  ["link", "Links"],
  ["session", "Sessions"],
  ["window", "Windows"],
  ["pane", "Panes"],
  ["file", "Files"],
] as const;

/** These are about no Machine, so an admin of only some has none. */
const DEPLOYMENT_TOPICS = [
  ["key", "Keys"],
  ["device", "Devices"],
  ["credential", "SSH credentials"],
  ["limits", "Limits"],
  ["node", "Nodes"],
  ["secret", "The Deployment’s secret"],
] as const;

export function topicsFor(workspace: Workspace): Options {
  return [...TOPICS, ...(workspace.may("administer") ? DEPLOYMENT_TOPICS : [])];
}

const spaced = (word: unknown) => String(word).replaceAll("_", " ");
const period = (label: string) => (seconds: unknown) =>
  `${label} ${seconds ? describeDuration(Number(seconds)) : "not set"}`;
const untold = () => "";

/** In the order in which they are shown. */
const FIELDS: Record<string, (value: unknown) => string> = {
  name: (name) => `now called ${name}`,
  role: String,
  machines: (names) => describeScope(Array.isArray(names) ? names : null),
  proxy: (may) => (may ? "with the ssh proxy" : "without the ssh proxy"),
  proxy_only: (is) => (is ? "proxy-only" : ""),
  default: (is) => (is ? "the default" : ""),
  user: (name) => (name ? `account ${name}` : ""),
  expires_at: (time) => (time ? `expires ${describeDate(String(time))}` : "never expires"),
  max_attachments: (most) => (most ? `${most} attached at most` : "no limit of its own"),
  per_key: (most) => `${most} attached per key`,
  per_machine: (most) => `${most} attached per Machine`,
  idle_timeout: period("idle timeout"),
  max_duration: period("longest attachment"),
  audit_retention: (seconds) => `audit kept for ${seconds ? describeDuration(Number(seconds)) : "ever"}`,
  duration: (seconds) => `for ${describeDuration(Number(seconds))}`,
  bytes_in: (bytes) => `${byteSize(Number(bytes))} in`,
  bytes_out: (bytes) => `${byteSize(Number(bytes))} out`,
  files: (files) => count(Number(files), "file"),
  take_over: (did) => (did ? "taking over" : ""),
  failed: (code) => `failed: ${spaced(code)}`,
  id: untold,
  session_name: untold,
  kind: untold,
  state: untold,
  detail: untold,
  started_at: untold,
};

export function describeEntry({ action, subject, machine, reason, detail }: AuditEntry) {
  const fields: Record<string, unknown> = { ...detail };
  const wording =
    (fields.kind === "proxy" ? PROXY_DEED : DEEDS[action]) ?? `${action} {subject} ${machine && "on {machine}"}`;
  const names: Record<string, unknown> = {
    ...fields,
    subject,
    machine,
    session: fields.session_name || fields.session,
  };
  const parts = wording.split(/{(\w+)}/);
  const deed: ComponentChildren = parts.map((part, i) =>
    i % 2 ? <bdi key={i}>{String(names[part] ?? "")}</bdi> : part,
  );

  const known = Object.entries(FIELDS).map(([name, describe]) => name in fields && describe(fields[name]));
  const others = Object.entries(fields)
    .filter(([name, value]) => !(name in FIELDS) && !parts.includes(name) && value !== "")
    .map(([name, value]) => `${spaced(name)} ${typeof value === "string" ? value : JSON.stringify(value)}`);
  // An end's reason is from a closed list, and any other is in somebody's own words.
  return action === "attachment.end"
    ? { deed, why: "", facts: [`${ENDINGS[reason] ?? reason}: ${spaced(fields.detail)}`, ...known] }
    : { deed, why: reason, facts: [...known, ...others] };
}
