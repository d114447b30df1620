// Devices and share links, as docs/api.md defines them.
import type { Client, SessionRef } from "./http";
import type { Intent, Withdrawal } from "./manage";
import type { LinkedSession } from "./me";

export interface Device {
  id: string;
  name: string;
  key: string;
  created_at: string;
  expires_at: string;
  last_used_at: string | null;
  current: boolean;
}

/** Once its code is used, a device with its id is listed. */
export interface Pairing {
  id: string;
  code: string;
  expires_at: string;
}

export interface ShareLink extends LinkedSession {
  name: string;
  key: string;
  created_at: string;
  expires_at: string;
  watchers: number;
}

export type IssuedLink = ShareLink & { token: string };

export function listDevices(client: Client): Promise<Device[]> {
  return client.request("GET", "devices");
}

/** Its answer also sets the cookie. */
export function addDevice(client: Client, name: string): Promise<{ id: string; proof: string }> {
  return client.change(new AbortController().signal, "POST", "devices", { name });
}

/** Also withdraws a pairing. */
export function removeDevice(client: Client, id: string, intent?: Intent): Promise<Withdrawal> {
  return client.change(
    intent?.left ?? new AbortController().signal,
    "DELETE",
    `devices/${id}`,
    undefined,
    intent?.reason,
  );
}

export function addPairing(client: Client, left: AbortSignal): Promise<Pairing> {
  return client.change(left, "POST", "pairings");
}

export function listLinks(client: Client): Promise<ShareLink[]> {
  return client.request("GET", "links");
}

export function addLink(
  client: Client,
  machineId: string,
  { id, server }: SessionRef,
  terms: { name?: string; expires_in: number },
  left: AbortSignal,
): Promise<IssuedLink> {
  return client.change(left, "POST", `machines/${machineId}/links`, { session: id, server, ...terms });
}

export function removeLink(client: Client, id: string, { left, reason }: Intent): Promise<Withdrawal> {
  return client.change(left, "DELETE", `links/${id}`, undefined, reason);
}
