import type { Workspace } from "../../state/workspace";
import { Alert } from "../../ui/feedback";
import { serverURL } from "../machines/server-url";

/** Where another device finds the page. The secret is in the fragment, which a browser sends to nobody. */
export function addressWith(workspace: Workspace, kind: "watch" | "pair", secret: string): string {
  return `${serverURL(workspace)}/#${kind}=${secret}`;
}

export function LoopbackWarning({ address, who }: { address: string; who: string }) {
  const { hostname } = new URL(address);
  if (!/^(127\.[\d.]+|\[::1\]|(.+\.)?localhost)$/.test(hostname)) return null;
  const next = "Open this page by an address that others can reach, or start the server with `--public-url`.";
  return <Alert caution message={`${who} cannot reach ${hostname}, which is this computer’s own address. ${next}`} />;
}
