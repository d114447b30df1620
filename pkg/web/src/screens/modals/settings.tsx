import type { Signal } from "@preact/signals";
import { useId, useState } from "preact/hooks";
import { isApple } from "../../state/browser";
import { closeModal } from "../../state/modal";
import { notifying, setNotifications } from "../../state/notifications";
import { changeFontSize, ECHO_MODES, settings, THEMES } from "../../state/settings";
import { CloseRow, Dialog } from "../../ui/dialog";
import { Alert } from "../../ui/feedback";
import { Icon } from "../../ui/icons";
import { Toggle } from "../../ui/toggle";

function bound(setting: Signal<boolean>) {
  function onChange(on: boolean) {
    setting.value = on;
  }
  return { on: setting.value, onChange };
}

export function SettingsDialog() {
  const [fault, setFault] = useState<string | undefined>(undefined);
  return (
    <Dialog title="Settings" onClose={closeModal}>
      <div class="stack settings">
        <FontSize />
        <Choice label="Theme" options={THEMES} setting={settings.theme} />
        <Choice label="Predictive echo" options={ECHO_MODES} setting={settings.predictiveEcho} />
        <Toggle
          label="Reattach automatically"
          hint="A tab that loses its link returns by itself, as an observer."
          {...bound(settings.reattach)}
        />
        <Toggle
          label="Screen reader mode"
          hint="Panes are read aloud as they change."
          {...bound(settings.screenReader)}
        />
        {isApple && (
          <Toggle
            label="Option is Meta"
            hint="Otherwise it types accents and symbols."
            {...bound(settings.optionIsMeta)}
          />
        )}
        <Toggle
          label="Notifications"
          hint="When a session needs you. Every Machine is watched while this page is open."
          on={notifying.value}
          onChange={(on) => setNotifications(on).then(setFault)}
        />
        <Alert message={fault} />
        <CloseRow label="Done" primary onClose={closeModal}>
          <p class="progress">Kept in this browser.</p>
        </CloseRow>
      </div>
    </Dialog>
  );
}

function FontSize() {
  return (
    <div class="setting">
      <span>Font size</span>
      <div class="stepper">
        <button type="button" class="button square" aria-label="Smaller font" onClick={() => changeFontSize(-1)}>
          <Icon name="minus" />
        </button>
        <output aria-label="Font size">{settings.fontSize.value}</output>
        <button type="button" class="button square" aria-label="Larger font" onClick={() => changeFontSize(1)}>
          <Icon name="plus" />
        </button>
      </div>
    </div>
  );
}

function Choice<T extends string>(props: { label: string; options: readonly T[]; setting: Signal<T> }) {
  const { label, options, setting } = props;
  const id = useId();
  return (
    <div class="setting" role="radiogroup" aria-labelledby={id}>
      <span id={id}>{label}</span>
      <div class="segments">
        {options.map((option) => (
          <label key={option}>
            <input
              type="radio"
              name={id}
              checked={setting.value === option}
              onChange={() => {
                setting.value = option;
              }}
            />
            {option}
          </label>
        ))}
      </div>
    </div>
  );
}
