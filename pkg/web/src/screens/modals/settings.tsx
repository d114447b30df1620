import type { Signal } from "@preact/signals";
import { useId } from "preact/hooks";
import { isApple } from "../../state/browser";
import { closeModal } from "../../state/modal";
import { changeFontSize, settings, THEMES } from "../../state/settings";
import { Dialog } from "../../ui/dialog";
import { Icon } from "../../ui/icons";
import { Toggle } from "../../ui/toggle";

export function SettingsDialog() {
  return (
    <Dialog title="Settings" onClose={closeModal}>
      <div class="stack settings">
        <FontSize />
        <Choice label="Theme" options={THEMES} setting={settings.theme} />
        <Toggle
          label="Reattach automatically"
          hint="A tab that loses its link returns by itself, as an observer."
          setting={settings.reattach}
        />
        <Toggle
          label="Screen reader mode"
          hint="Panes are read aloud as they change."
          setting={settings.screenReader}
        />
        {isApple && (
          <Toggle
            label="Option is Meta"
            hint="Otherwise it types accents and symbols."
            setting={settings.optionIsMeta}
          />
        )}
        <div class="actions">
          <p class="progress">Kept in this browser.</p>
          <button type="button" class="button primary" onClick={closeModal}>
            Done
          </button>
        </div>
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
