// The HTTP half of docs/api.md.

import { authorization, type Login } from "./login";
import type { Intent } from "./manage";
import type { Me } from "./me";
import type { MachineOverview } from "./overview";
import { ApiError, asProblem, type Problem } from "./problem";
import { RetryBudget } from "./retry";

export interface Deployment {
  id: string;
  version: string;
  url: string;
}

export interface Machine {
  id: string;
  name: string;
  user: string;
  state: "pending" | "verifying" | "active" | "disabled";
  /** Whether it has finished enrolling, which a disabled one may not have. */
  enrolled: boolean;
  proxy_only: boolean;
  /** Its name, or empty if the Machine is proxy-only. */
  credential: string;
  /** 0 leaves it to the Deployment. */
  max_attachments: number;
  online: boolean;
  owner: string;
  epoch: number;
  pending_on?: string;
}

/** Whether OwlMux can ask its tmux anything now. */
export function hasSessions({ state, online, proxy_only }: Machine): boolean {
  return online && state === "active" && !proxy_only;
}

export interface ClusterNode {
  id: string;
  name: string;
  state: "serving" | "draining" | "drained" | "fenced" | "expired";
  machines: number;
  withdrawals: number;
  peer_address: string;
  version: string;
  started_at: string;
}

export type NodeOrder = "drain" | "fence";

export interface Enrollment {
  id: string;
  name: string;
  token: string;
  authorized_key: string;
  expires_at: string;
  command: string;
  manual_command: string;
}

export interface Session {
  id: string;
  name: string;
  server: string;
  windows: number;
  attached: number;
  activity: string;
  command: string;
}

/** As much as a tab needs to know. */
export type MachineRef = Pick<Machine, "id" | "name">;
export type SessionRef = Pick<Session, "id" | "server" | "name">;

export interface Size {
  cols: number;
  rows: number;
}

/** In rows above the screen. */
export interface HistorySpan {
  rows: number;
  skip: number;
}

export interface HistoryPart {
  text: string;
  total: number;
}

/** The Deployment's URL as this browser reaches it, which may include a path. */
export const pageBase = new URL(".", location.href);

// A short wait notices a silent server soon; the long one allows for an SSH login.
const SHORT_WAIT_MS = 5_000;
const LONG_WAIT_MS = 30_000;
// Long enough for a Machine to move off a draining node.
const REPEAT_CHANGE_FOR_MS = 3_000;

/** For a change that no dialog waits for. */
export const NEVER_LEFT = new AbortController().signal;

interface RequestOptions {
  body?: object;
  id?: string;
  /** Why, for the audit. */
  reason?: string;
  waitMs?: number;
  /** Ends the wait, in place of `waitMs`. */
  signal?: AbortSignal;
  /** The last answer, which is returned again if the new one is the same. */
  last?: { text?: string; reply?: unknown };
}

export class Client {
  private readonly lastMachines = {};

  constructor(
    readonly login: Login,
    private readonly onUnauthenticated?: (problem: Problem) => void,
  ) {}

  deployment(): Promise<Deployment> {
    return this.request("GET", "deployment");
  }

  me(): Promise<Me> {
    return this.request("GET", "me", { waitMs: SHORT_WAIT_MS });
  }

  machines(): Promise<Machine[]> {
    return this.request("GET", "machines", { waitMs: SHORT_WAIT_MS, last: this.lastMachines });
  }

  nodes(): Promise<ClusterNode[]> {
    return this.request("GET", "nodes", { waitMs: SHORT_WAIT_MS });
  }

  sessions(machineId: string): Promise<Session[]> {
    return this.request("GET", `machines/${machineId}/sessions`);
  }

  overview(machineId: string, signal: AbortSignal): Promise<MachineOverview> {
    return this.request("GET", `machines/${machineId}/overview`, { signal });
  }

  history(
    machineId: string,
    { id, server }: SessionRef,
    pane: string,
    { rows, skip }: HistorySpan,
  ): Promise<HistoryPart> {
    const query = new URLSearchParams({ session: id, server, pane, rows: `${rows}`, skip: `${skip}` });
    return this.request("GET", `machines/${machineId}/history?${query}`);
  }

  newSession(machineId: string, name: string, size: Size, left: AbortSignal): Promise<Session> {
    return this.change({ left }, "POST", `machines/${machineId}/sessions`, { name: name || undefined, ...size });
  }

  /** Repeats a change only when the server says that it did nothing, and only until the user has left. */
  async change<T>({ left, reason }: Intent, method: string, path: string, body?: object): Promise<T> {
    const budget = new RetryBudget(REPEAT_CHANGE_FOR_MS, ({ code }) => code === "temporarily_unavailable");
    // Every try has the one id, which the server takes again only after a try that did nothing.
    const id = newRequestId();
    for (;;) {
      try {
        return await this.request(method, path, { body, id, reason: reason?.trim() });
      } catch (error) {
        const pauseMs = budget.pause(asProblem(error));
        if (pauseMs === undefined) throw error;
        await new Promise((resume) => setTimeout(resume, pauseMs));
        if (left.aborted) throw error;
      }
    }
  }

  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    const { body, id, reason, last = {}, waitMs = LONG_WAIT_MS } = options;
    let status: number | undefined;
    let reply: T & Partial<Problem>;
    try {
      const response = await fetch(new URL(`api/v1/${path}`, pageBase), {
        method,
        headers: {
          Authorization: authorization(this.login),
          ...(id && { "Request-Id": id }),
          ...(reason && { Reason: encodeURIComponent(reason) }),
          ...(body && { "Content-Type": "application/json" }),
        },
        body: JSON.stringify(body),
        cache: "no-store",
        signal: options.signal ?? AbortSignal.timeout(waitMs),
      });
      status = response.status;
      const text = await response.text();
      if (text !== last.text) Object.assign(last, { text, reply: status === 204 ? undefined : JSON.parse(text) });
      reply = last.reply as typeof reply;
      if (response.ok) return reply;
    } catch {
      throw noAnswer(method, status);
    }
    if (!reply?.code || !reply.message) throw noAnswer(method, status);
    const error = new ApiError(reply.cause ?? reply.code, reply.message, reply.retry_after);
    if (error.code === "unauthenticated") this.onUnauthenticated?.(error);
    throw error;
  }
}

/** A browser resends a request by itself when its connection breaks unanswered. By this id the server knows the copy. */
function newRequestId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Describes silence, or a reply that is not the server's own, such as a proxy's error page. */
function noAnswer(method: string, status?: number): ApiError {
  const http = status ? ` (HTTP ${status})` : "";
  return method === "GET"
    ? new ApiError(
        "no_server",
        `The OwlMux server cannot be reached${http}. Check that it is running and that you are online.`,
      )
    : new ApiError(
        "operation_ambiguous",
        `The OwlMux server did not answer${http}, so this may or may not have been done. Look before you repeat it.`,
      );
}
