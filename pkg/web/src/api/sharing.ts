// Devices and share links, as docs/api.md defines them.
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

export type LinkTerms = { name?: string; expires_in: number };
