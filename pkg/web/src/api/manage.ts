// The endpoints of docs/api.md that manage Machines, keys, devices, links, SSH credentials, attachments and limits.
import {
  type Client,
  type ClusterNode,
  type Enrollment,
  type Machine,
  type NodeOrder,
  pageBase,
  type SessionRef,
} from "./http";
import type { Role } from "./me";
import type { Device, IssuedLink, LinkTerms, Pairing, ShareLink } from "./sharing";

/** How OwlMux logs in to a Machine. What is left out stays as it is, or for a new one is the default. */
export interface Login {
  user?: string;
  credential?: string;
  proxy_only?: boolean;
}

export interface NewMachine extends Login {
  name: string;
  tmux_socket?: string;
  tmux?: string;
}

export type KeyRole = Exclude<Role, "link">;

/** Durations are in seconds. 0 leaves each to the Deployment. */
interface KeyLimits {
  max_attachments: number;
  idle_timeout: number;
  max_duration: number;
}

export interface Key extends KeyLimits {
  id: string;
  name: string;
  role: KeyRole;
  proxy: boolean;
  /** Names, or null for all. */
  machines: string[] | null;
  state: "active" | "disabled" | "expired";
  expires_at: string | null;
  created_at: string;
  last_used_at: string | null;
}

export interface KeyChange extends Partial<KeyLimits> {
  name?: string;
  role?: KeyRole;
  proxy?: boolean;
  machines?: string[];
  all_machines?: true;
  expires_in?: number;
  disabled?: boolean;
}

/** Names the node that has yet to confirm a withdrawal of access, if one has. */
export type Withdrawal = { pending_on?: string } | undefined;

export type IssuedKey = Key & { key: string; pending_on?: string };

export interface Credential {
  id: string;
  name: string;
  default: boolean;
  fingerprint: string;
  authorized_key: string;
  machines: number;
  /** The name of its replacement, while it is being rotated. */
  replaced_by?: string;
  created_at: string;
}

export interface OpenAttachment {
  id: string;
  kind: "tab" | "link" | "proxy";
  actor: string;
  via: string;
  address: string;
  machine: string;
  /** Its id. */
  session: string;
  node: string;
  started_at: string;
  bytes_in: number;
  bytes_out: number;
  /** It was revoked, and its node has yet to end it. */
  ending: boolean;
}

/** Durations are in seconds, and 0 turns one off. */
export interface Limits {
  per_key: number;
  per_machine: number;
  idle_timeout: number;
  max_duration: number;
  audit_retention: number;
}

export interface AuditEntry {
  id: number;
  time: string;
  actor: string;
  via: string;
  address: string;
  action: string;
  machine: string;
  subject: string;
  reason: string;
  detail: Record<string, unknown> | null;
}

export type AuditFilter = Partial<Record<"actor" | "action" | "machine" | "since" | "until", string>>;

/** What goes with every change: the signal that the user has left, and why they made it. */
export interface Intent {
  left: AbortSignal;
  reason?: string;
}

export class Manage {
  constructor(private readonly client: Client) {}

  addMachine(machine: NewMachine, intent: Intent): Promise<Enrollment> {
    return this.invite(intent, "machines", machine);
  }

  changeMachine(id: string, change: { name?: string; max_attachments?: number }, intent: Intent): Promise<Machine> {
    return this.client.change(intent, "PATCH", `machines/${id}`, change);
  }

  disableMachine(id: string, intent: Intent): Promise<Withdrawal> {
    return this.client.change(intent, "POST", `machines/${id}/disable`);
  }

  enableMachine(id: string, intent: Intent): Promise<void> {
    return this.client.change(intent, "POST", `machines/${id}/enable`);
  }

  reenrollMachine(id: string, login: Login, intent: Intent): Promise<Enrollment> {
    return this.invite(intent, `machines/${id}/reenroll`, login);
  }

  reissueToken(id: string, login: Login, intent: Intent): Promise<Enrollment> {
    return this.invite(intent, `machines/${id}/token`, login);
  }

  /** The server writes the line to paste, and without a public URL only the page knows the address for it. */
  private invite(intent: Intent, path: string, body: object): Promise<Enrollment> {
    return this.client.change(intent, "POST", `${path}?server=${encodeURIComponent(pageBase.href)}`, body);
  }

  rebindMachine(id: string, credential: string, intent: Intent): Promise<Withdrawal> {
    return this.client.change(intent, "POST", `machines/${id}/rebind`, { credential });
  }

  removeMachine(id: string, intent: Intent): Promise<Withdrawal> {
    return this.client.change(intent, "DELETE", `machines/${id}`);
  }

  /** By id, so that the order cannot reach a process that has since taken the node's name. */
  orderNode(id: string, order: NodeOrder, intent: Intent): Promise<ClusterNode> {
    return this.client.change(intent, "POST", `nodes/${id}/${order}`);
  }

  keys(): Promise<Key[]> {
    return this.client.request("GET", "keys");
  }

  addKey(key: KeyChange, intent: Intent): Promise<IssuedKey> {
    return this.client.change(intent, "POST", "keys", key);
  }

  changeKey(id: string, change: KeyChange, intent: Intent): Promise<Withdrawal> {
    return this.client.change(intent, "PATCH", `keys/${id}`, change);
  }

  replaceKey(id: string, intent: Intent): Promise<IssuedKey> {
    return this.client.change(intent, "POST", `keys/${id}/replace`);
  }

  revokeKey(id: string, intent: Intent): Promise<Withdrawal> {
    return this.client.change(intent, "DELETE", `keys/${id}`);
  }

  devices(): Promise<Device[]> {
    return this.client.request("GET", "devices");
  }

  /** Its answer also sets the cookie. */
  addDevice(name: string, intent: Intent): Promise<{ id: string; proof: string }> {
    return this.client.change(intent, "POST", "devices", { name });
  }

  /** Also withdraws a pairing. */
  removeDevice(id: string, intent: Intent): Promise<Withdrawal> {
    return this.client.change(intent, "DELETE", `devices/${id}`);
  }

  addPairing(intent: Intent): Promise<Pairing> {
    return this.client.change(intent, "POST", "pairings");
  }

  links(): Promise<ShareLink[]> {
    return this.client.request("GET", "links");
  }

  addLink(machineId: string, { id, server }: SessionRef, terms: LinkTerms, intent: Intent): Promise<IssuedLink> {
    return this.client.change(intent, "POST", `machines/${machineId}/links`, { session: id, server, ...terms });
  }

  removeLink(id: string, intent: Intent): Promise<Withdrawal> {
    return this.client.change(intent, "DELETE", `links/${id}`);
  }

  credentials(): Promise<Credential[]> {
    return this.client.request("GET", "credentials");
  }

  generateCredential(credential: { name?: string; default: boolean }, intent: Intent): Promise<Credential> {
    return this.client.change(intent, "POST", "credentials", credential);
  }

  changeCredential(id: string, change: { name?: string; default?: true }, intent: Intent): Promise<Credential> {
    return this.client.change(intent, "PATCH", `credentials/${id}`, change);
  }

  /** Gives its replacement, which is the same one however often this is asked. */
  rotateCredential(id: string, intent: Intent): Promise<Credential> {
    return this.client.change(intent, "POST", `credentials/${id}/rotate`, {});
  }

  retireCredential(id: string, intent: Intent): Promise<void> {
    return this.client.change(intent, "DELETE", `credentials/${id}`);
  }

  attachments(): Promise<OpenAttachment[]> {
    return this.client.request("GET", "attachments");
  }

  endAttachment(id: string, intent: Intent): Promise<Withdrawal> {
    return this.client.change(intent, "DELETE", `attachments/${id}`);
  }

  limits(): Promise<Limits> {
    return this.client.request("GET", "limits");
  }

  changeLimits(change: Partial<Limits>, intent: Intent): Promise<Limits> {
    return this.client.change(intent, "PATCH", "limits", change);
  }

  /** Newest first, from the entry before the one with the id `before`. */
  audit(filter: AuditFilter, limit: number, before?: number): Promise<AuditEntry[]> {
    const given = Object.entries({ ...filter, limit, before }).filter(([, value]) => value);
    return this.client.request("GET", `audit?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}`);
  }
}

/** The fields of `after` that differ, so that a change leaves alone what someone else changed meanwhile. */
export function changedFields<T extends object>(before: T, after: T): Partial<T> {
  const differs = ([name, value]: [string, unknown]) =>
    JSON.stringify(value) !== JSON.stringify(before[name as keyof T]);
  return Object.fromEntries(Object.entries(after).filter(differs)) as Partial<T>;
}
