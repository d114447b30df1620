import { useLayoutEffect, useMemo } from "preact/hooks";
import type { Me } from "../api/me";
import type { Tab } from "../state/tab";
import { Watch } from "../state/watch";
import { Alert } from "../ui/feedback";
import { Owl } from "../ui/icons";
import { describeDate } from "./access/words";
import { Entrance, Waiting } from "./entrance";
import { shellClass, Toast, useTitle, ViewportGauge } from "./frame";
import { TabPage } from "./tab/page";

/** All that a share link shows. */
export function WatchPage({ token }: { token: string }) {
  const watch = useMemo(() => new Watch(token), [token]);
  useLayoutEffect(() => watch.start(), [watch]);
  if (watch.opened.value) return <Watching {...watch.opened.value} />;
  if (!watch.over.value) return <Waiting attempts={watch.opening} doing="Opening…" footer="This page keeps trying." />;
  return (
    <Entrance>
      <Alert heading="Nothing to watch" message={watch.over.value} />
    </Entrance>
  );
}

function Watching({ me, tab }: { me: Me; tab: Tab }) {
  useTitle(`${tab.name.value} · ${tab.machine.name} · OwlMux`);
  return (
    <div class={shellClass(tab)}>
      <header class="top-bar watch-bar">
        <Owl />
        <strong class="name">{tab.name.value}</strong>
        <span class="name">{tab.machine.name}</span>
        {me.expires_at && <span class="wide-only until">Shared until {describeDate(me.expires_at)}</span>}
      </header>
      <main>
        <ViewportGauge />
        <TabPage tab={tab} />
      </main>
      <Toast />
    </div>
  );
}
