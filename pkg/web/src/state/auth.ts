import { batch, signal } from "@preact/signals";
import { Client } from "../api/http";
import { ApiError, asProblem } from "../api/problem";
import { clearToast } from "./toast";
import { Workspace } from "./workspace";

/** Set while signed in. It holds the only copy of the API key. */
export const workspace = signal<Workspace | undefined>(undefined);

/** Why the user was signed out, if they did not ask to be. */
export const signOutReason = signal("");

export async function signIn(pasted: string): Promise<void> {
  const key = pasted.trim();
  const wrongKey = new ApiError(
    "unauthenticated",
    "That is not this server’s API key. Copy the whole key and try again.",
  );
  // Other characters cannot travel in a header, and fetch would fail as if the server were down.
  if (!/^[\x20-\x7e]+$/.test(key)) throw wrongKey;
  const client = new Client(key);
  const me = await client.me().catch((error) => {
    throw asProblem(error).code === "unauthenticated" ? wrongKey : error;
  });
  const deployment = await client.deployment();

  const signedIn: Workspace = new Workspace(key, deployment, me, () => {
    if (workspace.peek() === signedIn) signOut("The server no longer accepts your API key. Sign in again.");
  });
  workspace.value = signedIn;
}

export function signOut(reason = ""): void {
  batch(() => {
    workspace.value?.dispose();
    workspace.value = undefined;
    signOutReason.value = reason;
    clearToast();
  });
}
