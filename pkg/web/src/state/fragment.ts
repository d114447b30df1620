// The secrets that arrive in the URL's fragment, which a browser sends to nobody.
import { signal } from "@preact/signals";

/** A share link's token. It stays in the address, so that a reload keeps watching. */
export const watchToken = signal<string | undefined>(undefined);

/** A code that signs this device in, if the user agrees. It leaves the address at once. */
export const pairingCode = signal<string | undefined>(undefined);

/** Takes a fragment or a whole address, and leaves out the spaces or punctuation that a message put after it. */
export function secretIn(address: string, kind: "watch" | "pair"): string | undefined {
  return new RegExp(`#${kind}=([\\w-]*)`, "i").exec(address)?.[1];
}

function readFragment(): void {
  watchToken.value = secretIn(location.hash, "watch");
  const code = secretIn(location.hash, "pair");
  if (code === undefined) return;
  history.replaceState(history.state, "", location.pathname + location.search);
  pairingCode.value = code;
}
readFragment();
addEventListener("hashchange", readFragment);
