import { usePolled } from "./use-polled";
import type { Workspace } from "./workspace";

const POLL_CREDENTIALS_MS = 5_000;

export function useCredentials(workspace: Workspace) {
  return usePolled(() => workspace.manage.credentials(), POLL_CREDENTIALS_MS);
}
