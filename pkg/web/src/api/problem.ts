// What went wrong, and what that allows the page to do next.

/** An error from the server, or one of the page's own. Only the page uses the code `no_server`. */
export interface Problem {
  code: string;
  message: string;
  /** Seconds. */
  retry_after?: number;
  /** The code that `rate_limited` stands in for, if waiting will not help. The page goes by this one. */
  cause?: string;
  /** Only for the end of an attachment. */
  reason?: string;
  detail?: string;
}

export class ApiError extends Error implements Problem {
  declare readonly cause?: string;

  constructor(
    readonly code: string,
    message: string,
    readonly retry_after?: number,
  ) {
    super(message);
  }
}

export function asProblem(error: unknown): Problem {
  return error instanceof ApiError ? error : { code: "internal", message: String(error) };
}

/** Whether the problem may pass by itself, as it does while a relay or the server restarts. */
export function isTransient({ code, reason, detail }: Problem): boolean {
  // A disabled Machine is `unreachable` too, but somebody meant that.
  if (reason === "revoked" && detail !== "machine_rebound") return false;
  return ["no_server", "unreachable", "temporarily_unavailable", "owner_unreachable", "rate_limited"].includes(code);
}

/** Whether the key, the device or the link itself has stopped working. */
export function endsLogin({ code, detail = "" }: Problem): boolean {
  return code === "unauthenticated" || (/^(key|device|link)_/.test(detail) && detail !== "key_narrowed");
}

/** Whether the request may have taken effect, so that only the user may repeat it. */
export function isAmbiguous(problem: Problem | undefined): boolean {
  return problem?.code === "operation_ambiguous";
}
