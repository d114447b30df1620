// Who is signed in, and what the page offers them. The server decides; this only spares them its refusals.

export type Role = "viewer" | "operator" | "admin" | "link";

/** The one session that a share link shows. */
export interface LinkedSession {
  id: string;
  machine: string;
  machine_name: string;
  session: string;
  server: string;
  session_name: string;
}

export interface Me {
  name: string;
  role: Role;
  proxy: boolean;
  /** Null for all of them. */
  machines: { id: string; name: string }[] | null;
  expires_at?: string;
  device?: string;
  link?: LinkedSession;
}

const ABILITIES = {
  /** Type, create sessions, move files and share. */
  write: ({ role }: Me) => role === "operator" || role === "admin",
  /** Manage the Machines in scope. */
  manage: ({ role }: Me) => role === "admin",
  /** Manage the Deployment. */
  administer: ({ role, machines }: Me) => role === "admin" && !machines,
  /** Read the Deployment's nodes and limits. */
  observe: ({ role, machines }: Me) => role !== "link" && !machines,
};

export type Ability = keyof typeof ABILITIES;

export function may(me: Me, ability: Ability): boolean {
  return ABILITIES[ability](me);
}
