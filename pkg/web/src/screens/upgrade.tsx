import { useState } from "preact/hooks";
import { pageBase } from "../api/http";
import { workspace } from "../state/auth";
import { usePolled } from "../state/use-polled";
import { Offer } from "../ui/feedback";

const POLL_PAGE_MS = 60_000;

/** The script is named after its content. A proxy's own page names none. */
async function servedScript(unwanted: AbortSignal): Promise<string | undefined> {
  const response = await fetch(pageBase, { signal: AbortSignal.any([unwanted, AbortSignal.timeout(POLL_PAGE_MS)]) });
  return /assets\/main-\w+\.js/.exec(await response.text())?.[0];
}

/** An open page keeps its old code, and an installed app has no reload button. Reloading unasked would lose a key or a draft. */
export function UpgradeOffer() {
  const served = usePolled(servedScript, POLL_PAGE_MS).value.value;
  const [declined, decline] = useState("");
  if (!served || served === declined || import.meta.url.endsWith(served)) return null;
  const signedIn = workspace.value;
  const cost = signedIn && "key" in signedIn.client.login ? " A reload signs you out." : "";
  function later() {
    decline(served ?? "");
    signedIn?.shownTab.value?.focusActivePane();
  }
  return (
    <aside class="upgrade" aria-label="Upgrade">
      <Offer verb="Reload" refusal="Not now" onAccept={() => location.reload()} onRefuse={later}>
        {`OwlMux was upgraded.${cost}`}
      </Offer>
    </aside>
  );
}
