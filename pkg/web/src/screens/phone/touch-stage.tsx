import { effect } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isPhone, isTouch } from "../../state/browser";
import type { Tab } from "../../state/tab";
import { keyboardUp } from "../../state/viewport";
import type { Pane } from "../../terminal/pane";
import { TouchTracker } from "../../terminal/touch-gestures";
import { Compose, Draft } from "./compose";
import { KeyBar } from "./key-bar";
import { paneGestures } from "./pane-gestures";
import { activeView } from "./pane-view";
import { SelectionTools } from "./selection";
import { PhoneStage } from "./stage";
import { followCursor, type Surface } from "./surface";
import { TouchKeys } from "./touch-keys";
import { windowView } from "./window-view";

const inputs = new WeakMap<Tab, { keys: TouchKeys; draft: Draft }>();

/** These last as long as the tab, so that a draft survives a look at another. */
function inputsOf(tab: Tab) {
  const keys = inputs.get(tab)?.keys ?? new TouchKeys(tab);
  const kept = inputs.get(tab) ?? { keys, draft: new Draft(tab, keys) };
  inputs.set(tab, kept);
  return kept;
}

/** Adds what fingers need to a tab's stage, its child. A phone gets a stage of one pane instead. */
export function TouchStage({ tab, children }: { tab: Tab; children: ComponentChildren }) {
  const { keys, draft } = inputsOf(tab);
  const area = useRef<HTMLDivElement>(null);
  const [touched, setTouched] = useState<{ pane: Pane; surface: Surface } | undefined>(undefined);
  const touch = isTouch.value;
  const types = touch && tab.mayWrite.value;

  useLayoutEffect(() => {
    if (!area.current) return;
    const listening = new AbortController();
    const begin = (target: Element) => {
      // A pane's own buttons and fields take their touches as usual.
      if (!target.matches(".xterm, .xterm *, [data-pane], .one-pane")) return undefined;
      const pane = isPhone.value ? keys.pane : [...tab.panes.values()].find(({ element }) => element.contains(target));
      const surface = isPhone.value ? activeView(tab) : windowView(area.current);
      if (!pane || !surface) return undefined;
      setTouched({ pane, surface });
      return paneGestures(pane, target, surface, keys);
    };
    new TouchTracker(area.current, begin, listening.signal);
    if (touch) keys.softKeyboard.listen(area.current, listening.signal);
    return () => listening.abort();
  }, [tab, keys, touch]);
  const up = keyboardUp.value;
  useLayoutEffect(() => {
    if (!up) keys.keyboardWanted.value = false;
    const covered = up && !isPhone.value && windowView(area.current);
    return covered ? followCursor(covered, keys) : undefined;
  }, [keys, up]);
  useLayoutEffect(() => (touch ? effect(() => keys.setInputMode(document.activeElement)) : undefined), [keys, touch]);

  const [info, pane] = [tab.activePane.value, keys.pane];
  const view = isPhone.value ? activeView(tab) : undefined;
  return (
    <>
      <div
        ref={area}
        class="touch-area"
        onFocusIn={({ target }) => touch && keys.setInputMode(target)}
        onPointerDown={({ pointerType }) => pointerType === "mouse" && setTouched(undefined)}
      >
        {info && pane && view ? <PhoneStage info={info} pane={pane} view={view} keys={keys} /> : children}
        {touched && (!view || touched.pane === pane) && <SelectionTools {...touched} />}
      </div>
      {types && draft.open.value && <Compose draft={draft} keys={keys} />}
      {types && <KeyBar keys={keys} composing={draft.open} />}
    </>
  );
}
