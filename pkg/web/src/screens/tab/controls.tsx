import type { Tab } from "../../state/tab";
import { CONTROL_LABELS } from "../../state/tab-control";
import { LEAVE_HINT } from "../../terminal/input";
import { Icon, type IconName } from "../../ui/icons";

export function Controls({ tab }: { tab: Tab }) {
  const control = tab.control.state.value;
  if (!control) return null;
  const other = tab.otherWriter.value;
  const holder = other && (
    <span class="writer" id="writer" title={`${other} has control`}>
      <span class="name">{other}</span> <span>has control</span>
    </span>
  );
  if (!tab.mayWrite.value) {
    return (
      <div class="controls">
        {holder}
        <span class="view-only" data-control="none">
          View only
        </span>
      </div>
    );
  }
  const writer = tab.isWriter.value;
  const shared = (tab.layout.value?.native_clients ?? 0) > 0;

  // Each of these hands the keyboard back to the terminal, where a stray Space or Enter cannot press it again.
  const thenFocus = (action: () => void) => () => {
    action();
    tab.focusActivePane();
  };
  const quietButton = (icon: IconName, label: string, action: () => void) => (
    <button type="button" class="button quiet small" title={label} onClick={thenFocus(action)}>
      <Icon name={icon} />
      <span class="wide-only">{label}</span>
    </button>
  );

  return (
    <div class="controls">
      {holder}
      {!writer && !holder && (
        <span class="wide-only observing">{control === "held" ? "Control is held elsewhere" : "Observing"}</span>
      )}
      {writer && shared && quietButton("fit", "Fit to this screen", () => tab.resizeToViewport({ fit: true }))}
      {writer && quietButton("release", "Release", () => tab.control.release())}
      <button
        key="control"
        type="button"
        class={writer ? "button small yours" : "button small primary"}
        data-control={control}
        aria-describedby={holder ? "writer" : undefined}
        title={{ yours: LEAVE_HINT, free: "Typing takes it too.", held: undefined }[control]}
        onClick={thenFocus(() => writer || tab.control.take())}
      >
        {CONTROL_LABELS[control]}
      </button>
    </div>
  );
}
