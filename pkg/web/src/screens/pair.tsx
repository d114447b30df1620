import { useLayoutEffect, useState } from "preact/hooks";
import { Client } from "../api/http";
import type { Me } from "../api/me";
import { isTransient } from "../api/problem";
import { becomeDevice, workspace } from "../state/auth";
import { pairingCode } from "../state/fragment";
import { Alert, Loading } from "../ui/feedback";
import { useAction } from "../ui/use-action";
import { Entrance } from "./entrance";
import { HEADINGS } from "./problem";

const DEAD_CODE =
  "This code was used already, has expired or was withdrawn. On the other device, choose “Sign in a phone” for a new one.";

function leave(): void {
  pairingCode.value = undefined;
}

/** Anyone can send a link with their own code in it, so this says whose it is and waits to be asked. */
export function Pair({ code }: { code: string }) {
  const { busy, problem, run } = useAction();
  const [owner, setOwner] = useState<Me | undefined>(undefined);
  const ask = () => run(async () => setOwner(await new Client({ key: code }).me()));
  useLayoutEffect(() => void ask(), []);

  const dead = problem?.code === "unauthenticated";
  const current = workspace.value?.me.value.name;
  return (
    <Entrance footer="This device then stays signed in for up to 30 days.">
      <div class="card stack">
        {!owner && !problem && <Loading>Checking the code…</Loading>}
        {owner && !dead && (
          <>
            <h2>
              Sign this device in as <bdi>{owner.name}</bdi>?
            </h2>
            <p>
              Go on only if you have just asked for this code yourself.
              {current && ` It replaces your login as ${current}, and closes your tabs.`}
            </p>
          </>
        )}
        <Alert heading={problem && HEADINGS[problem.code]} message={dead ? DEAD_CODE : problem?.message} />
        {owner && !dead && (
          <button
            type="button"
            class="button primary large"
            aria-disabled={busy}
            onClick={() => run(() => becomeDevice(code).then(leave))}
          >
            Sign in
          </button>
        )}
        {!owner && problem && isTransient(problem) && (
          <button type="button" class="button primary large" onClick={ask}>
            Retry
          </button>
        )}
        <button type="button" class="button large" onClick={leave}>
          {dead ? "Close" : "Cancel"}
        </button>
      </div>
    </Entrance>
  );
}
