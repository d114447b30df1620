// The HTTP half of docs/api.md.

export interface Deployment {
  id: string;
  version: string;
  url: string;
}

export interface Machine {
  id: string;
  name: string;
  user: string;
  state: "pending" | "verifying" | "active";
  online: boolean;
}

export interface NewMachine {
  name: string;
  user: string;
  tmux_socket?: string;
  tmux?: string;
}

export interface Enrollment {
  id: string;
  name: string;
  token: string;
  authorized_key: string;
  expires_at: string;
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

export interface Size {
  cols: number;
  rows: number;
}

/** An error from the server, or one of the page's own with the code `no_server`. */
export interface Problem {
  code: string;
  message: string;
}

export class ApiError extends Error implements Problem {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function asProblem(error: unknown): Problem {
  return error instanceof ApiError ? error : { code: "internal", message: String(error) };
}

/** Whether the problem may pass by itself, as it does while a relay or the server restarts. */
export function isTransient({ code }: Problem): boolean {
  return ["no_server", "unreachable", "temporarily_unavailable", "owner_unreachable"].includes(code);
}

/** The Deployment's URL as this browser reaches it, which may include a path. */
export const pageBase = new URL(".", location.href);

// A short wait notices a silent server soon; the long one allows for an SSH login.
const SHORT_WAIT_MS = 5_000;
const LONG_WAIT_MS = 30_000;

export class Client {
  constructor(
    readonly key: string,
    private readonly onUnauthenticated?: () => void,
  ) {}

  deployment(): Promise<Deployment> {
    return this.request("GET", "deployment");
  }

  machines(): Promise<Machine[]> {
    return this.request("GET", "machines", undefined, SHORT_WAIT_MS);
  }

  addMachine(machine: NewMachine): Promise<Enrollment> {
    return this.request("POST", "machines", machine);
  }

  reenroll(machineId: string): Promise<Enrollment> {
    return this.request("POST", `machines/${machineId}/reenroll`);
  }

  removeMachine(machineId: string): Promise<void> {
    return this.request("DELETE", `machines/${machineId}`);
  }

  sessions(machineId: string): Promise<Session[]> {
    return this.request("GET", `machines/${machineId}/sessions`);
  }

  newSession(machineId: string, name: string, size: Size): Promise<Session> {
    return this.request("POST", `machines/${machineId}/sessions`, { name: name || undefined, ...size });
  }

  private async request<T>(method: string, path: string, body?: object, waitMs = LONG_WAIT_MS): Promise<T> {
    let status: number | undefined;
    let reply: T & Partial<Problem>;
    try {
      const response = await fetch(new URL(`api/v1/${path}`, pageBase), {
        method,
        headers: { Authorization: `Bearer ${this.key}`, ...(body && { "Content-Type": "application/json" }) },
        body: JSON.stringify(body),
        cache: "no-store",
        signal: AbortSignal.timeout(waitMs),
      });
      status = response.status;
      reply = status === 204 ? undefined : await response.json();
      if (response.ok) return reply;
    } catch {
      throw noAnswer(method, status);
    }
    if (!reply?.code || !reply.message) throw noAnswer(method, status);
    if (reply.code === "unauthenticated") this.onUnauthenticated?.();
    throw new ApiError(reply.code, reply.message);
  }
}

/** Describes silence, or a reply that is not the server's own, such as a proxy's error page. */
function noAnswer(method: string, status?: number): ApiError {
  const cause = `The OwlMux server cannot be reached${status ? ` (HTTP ${status})` : ""}.`;
  const advice =
    method === "GET"
      ? "Check that it is running and that you are online."
      : "The change may or may not have happened; look before you repeat it.";
  return new ApiError("no_server", `${cause} ${advice}`);
}
