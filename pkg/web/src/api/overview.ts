// A Machine's overview, as docs/api.md defines it. Its times are on the Machine's clock.
import type { Session } from "./http";

export interface Mark {
  reason: "bell" | "notification" | "quiet";
  text?: string;
  at?: string;
}

export interface WindowOverview {
  id: string;
  index: number;
  name: string;
  active: boolean;
  needs_you?: Mark;
}

/** `window`, `command`, `preview` and `needs_you` are about the window that most needs a person, or else the current one. */
export interface SessionOverview extends Omit<Session, "windows"> {
  windows: WindowOverview[];
  window: string;
  preview: string[];
  needs_you?: Mark;
}

export interface MachineOverview {
  /** Missing while no tmux runs. */
  time?: string;
  sessions: SessionOverview[];
}

export function sessionKey(machineId: string, { server, id }: Pick<Session, "server" | "id">): string {
  return `${machineId} ${server} ${id}`;
}

export function describeMark({ reason, text }: Mark): string {
  return text || { bell: "Rang the bell", notification: "Sent a notification", quiet: "Went quiet" }[reason];
}
