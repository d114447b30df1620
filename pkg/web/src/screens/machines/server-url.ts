import { pageBase } from "../../api/http";
import type { Workspace } from "../../state/workspace";

/** What a command on another host takes as --server. */
export function serverURL(workspace: Workspace): string {
  return (workspace.deployment.url || pageBase.href).replace(/\/$/, "");
}
