// The secrets that arrive in the URL's fragment, which a browser sends to nobody.
import { signal } from "@preact/signals";

/** A share link's token. It stays in the address, so that a reload keeps watching. */
export const watchToken = signal<string | undefined>(undefined);

/** A code that signs this device in, if the user agrees. It leaves the address at once. */
export const pairingCode = signal<string | undefined>(undefined);

function readFragment(): void {
  const [, kind, secret] = /^#(watch|pair)=(.*?)(?:%20|%0[AD])*$/i.exec(location.hash) ?? [];
  watchToken.value = kind?.toLowerCase() === "watch" ? secret : undefined;
  if (kind?.toLowerCase() !== "pair") return;
  history.replaceState(history.state, "", location.pathname + location.search);
  pairingCode.value = secret;
}
readFragment();
addEventListener("hashchange", readFragment);
