import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { showToast } from "../../state/toast";
import { keyboardUp } from "../../state/viewport";
import { Icon, type IconName } from "../../ui/icons";
import type { NamedKey, TouchKeys } from "./touch-keys";

const REPEAT = { afterMs: 400, everyMs: 60 };

/** The focus stays where it is, and with it the keyboard. */
export function keepFocus(event: Event): void {
  event.preventDefault();
}

/** The keys that a phone's keyboard lacks. In one row, those needed most come first. */
export function KeyBar({ keys, composing }: { keys: TouchKeys; composing: Signal<boolean> }) {
  const key = (
    place: string,
    label: string,
    face: ComponentChildren,
    run: () => void,
    more: Partial<KeyProps> = {},
  ) => {
    const act = () => {
      keys.softKeyboard.finish();
      run();
    };
    return (
      <Key place={place} label={label} act={act} {...more}>
        {face}
      </Key>
    );
  };
  const sticky = (label: string, held: Signal<boolean>) =>
    key(label.toLowerCase(), label, label, toggle(held), { pressed: held.value });
  const arrow = (label: string, name: NamedKey) =>
    key(label.toLowerCase(), label, icon("arrow"), () => keys.press(name), { repeats: true });

  function interrupt() {
    keys.ctrl.value = keys.alt.value = false;
    keys.type("\x03");
  }

  async function paste() {
    try {
      keys.paste(await navigator.clipboard.readText());
    } catch {
      composing.value = true;
      showToast("The browser keeps the clipboard from this page. Long-press in the box to paste there.");
    }
  }

  return (
    <div class="key-bar" role="toolbar" aria-label="Keys" onMouseDown={keepFocus} onContextMenu={keepFocus}>
      {key("esc", "Esc", "Esc", () => keys.press("Escape"))}
      {sticky("Ctrl", keys.ctrl)}
      {key("tab", "Tab", "Tab", () => keys.press("Tab"))}
      {key("interrupt", "Ctrl-C", "^C", interrupt)}
      {arrow("Up", "ArrowUp")}
      {arrow("Down", "ArrowDown")}
      {arrow("Left", "ArrowLeft")}
      {arrow("Right", "ArrowRight")}
      {sticky("Alt", keys.alt)}
      {key("backtab", "Shift+Tab", "⇧Tab", () => keys.press("Tab", true))}
      {key("enter", "Enter", icon("enter"), () => keys.press("Enter"))}
      {key("paste", "Paste", icon("paste"), paste)}
      {key("keyboard", "Keyboard", icon("keyboard"), () => keys.toggleKeyboard(), { pressed: keyboardUp.value })}
      {key("compose", "Compose", icon("compose"), toggle(composing), { pressed: composing.value })}
    </div>
  );
}

const icon = (name: IconName) => <Icon name={name} />;

const toggle = (on: Signal<boolean>) => () => {
  on.value = !on.value;
};

interface KeyProps {
  place: string;
  label: string;
  pressed?: boolean;
  repeats?: boolean;
  act(): void;
  children: ComponentChildren;
}

/** It acts on a click, so that a swipe along the bar presses nothing. */
function Key({ place, label, pressed, repeats, act, children }: KeyProps) {
  const hold = useRef<{ timer?: number; repeated?: boolean }>({}).current;
  const release = () => clearTimeout(hold.timer);
  useEffect(() => release, []);

  function repeat() {
    hold.repeated = true;
    hold.timer = setTimeout(repeat, REPEAT.everyMs);
    act();
  }

  function press() {
    release();
    hold.repeated = false;
    if (repeats) hold.timer = setTimeout(repeat, REPEAT.afterMs);
  }

  return (
    <button
      type="button"
      class={`key-${place}`}
      style={{ "--place": place }}
      aria-label={label}
      aria-pressed={pressed}
      onPointerDown={press}
      onPointerUp={release}
      onPointerLeave={release}
      onPointerCancel={release}
      onClick={({ detail }) => (detail > 0 && hold.repeated) || act()}
    >
      {children}
    </button>
  );
}
