import { useLayoutEffect } from "preact/hooks";
import { isPhone, pageVisible } from "../../state/browser";
import type { Tab } from "../../state/tab";
import type { Workspace } from "../../state/workspace";
import { terminalTheme } from "../../terminal/theme";
import { Loading } from "../../ui/feedback";
import { Switcher } from "../phone/switcher";
import { TouchStage } from "../phone/touch-stage";
import { Controls } from "./controls";
import { Detached } from "./detached";
import { People } from "./people";
import { ProgramCopy } from "./program-copy";
import { Stage } from "./stage";
import { PrefixMark, TabMenu, VerbButtons } from "./verbs";
import { WindowBar } from "./window-bar";

const RESIZE_DEBOUNCE_MS = 120;

/** A share link's has no workspace. */
export function TabPage({ workspace, tab }: { workspace?: Workspace; tab: Tab }) {
  useWriterResize(tab);
  useNoStrayKeys(tab);
  const link = tab.link.value;
  const layout = tab.layout.value;
  const stale = link.state !== "live" || tab.silent.value;
  return (
    <div
      class={stale ? "tab-page stale" : "tab-page"}
      data-link={link.state}
      style={{ "--terminal": terminalTheme.value.background }}
    >
      <h1 class="visually-hidden">{`${tab.name.value} on ${tab.machine.name}`}</h1>
      {"reason" in link ? (
        <Detached workspace={workspace} tab={tab} reason={link.reason} trying={link.state === "reattaching"} />
      ) : (
        <div class="session-bar">
          {isPhone.value ? <Switcher tab={tab} /> : <WindowBar tab={tab} />}
          <PrefixMark tab={tab} />
          <People tab={tab} />
          <Controls tab={tab} />
          <VerbButtons tab={tab} />
          {layout && workspace && <TabMenu tab={tab} />}
        </div>
      )}
      <TouchStage tab={tab}>{layout && <Stage tab={tab} layout={layout} />}</TouchStage>
      <ProgramCopy tab={tab} />
      <div class="overlay">
        {link.state === "attaching" && <Loading>Attaching…</Loading>}
        {tab.silent.value && <Loading>Waiting for the server…</Loading>}
      </div>
    </div>
  );
}

/** Keys that are typed while nothing has the focus would be lost without a word. */
function useNoStrayKeys(tab: Tab): void {
  useLayoutEffect(() => {
    const shown = new AbortController();
    const unfocused = () => document.activeElement === document.body;
    const refocus = () => unfocused() && getSelection()?.type !== "Range" && tab.focusActivePane();
    const refuse = ({ key }: KeyboardEvent) =>
      unfocused() && !tab.layout.value && key.length === 1 && tab.control.claim();
    addEventListener("click", refocus, { signal: shown.signal });
    addEventListener("keydown", refuse, { signal: shown.signal });
    return () => shown.abort();
  }, [tab]);
}

/** Keeps the window at the viewport's size. A hidden tab is not rendered, so it never resizes. */
function useWriterResize(tab: Tab): void {
  const sizing = tab.isWriter.value && pageVisible.value;
  const { cols, rows } = tab.wantedSize.value;
  const layout = tab.layout.value;
  const fits = layout?.cols === cols && layout.rows === rows;
  // The server holds a size back while a native client is attached, so their leaving is a reason to ask again.
  const nativeClients = layout?.native_clients;
  useLayoutEffect(() => {
    if (!sizing || fits) return;
    const timer = setTimeout(() => tab.resizeToViewport(), RESIZE_DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [tab, sizing, fits, cols, rows, nativeClients]);
}
