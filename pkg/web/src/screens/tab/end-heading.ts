import type { Problem } from "../../api/problem";
import { HEADINGS } from "../problem";

type Headings = Record<string, string | undefined>;

const BY_DETAIL: Headings = {
  key_narrowed: "Access changed",
  ended_by_hand: "Ended by hand",
  machine_disabled: "Machine disabled",
  machine_reenrolled: "Machine being re-enrolled",
  machine_rebound: "SSH credential changed",
  machine_removed: "Machine removed",
  machine_withdrawn: "Machine withdrawn",
  idle: "Idle too long",
  max_duration: "Time limit reached",
  detached: "Detached in tmux",
};

const BY_REASON: Headings = {
  closed: "Closed",
  session: "Session ended",
  machine_lost: "Machine lost",
  revoked: "Access withdrawn",
  limit: "Limit reached",
  fence: "Node stopped serving",
  node_died: "Node died",
};

/** In a few words, why an attachment ended or was refused. */
export function endHeading({ code, reason = "", detail = "" }: Problem): string | undefined {
  return BY_DETAIL[detail] ?? HEADINGS[code] ?? BY_REASON[reason];
}
