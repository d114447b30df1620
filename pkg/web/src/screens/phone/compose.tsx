import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Tab } from "../../state/tab";
import { keepFocus } from "./key-bar";
import type { TouchKeys } from "./touch-keys";

/** What is being written for a tab. It stays until the server is known to have it. */
export class Draft {
  readonly open = signal(false);
  readonly text = signal("");
  readonly sending = signal(false);

  constructor(
    private readonly tab: Tab,
    private readonly keys: TouchKeys,
  ) {}

  async send(thenEnter: boolean): Promise<void> {
    const text = this.text.value;
    const { pane } = this.keys;
    if (this.sending.value || !pane) return;
    if (text) {
      if (!pane.paste(text)) return;
      this.sending.value = true;
      const arrived = await this.receipt();
      this.sending.value = false;
      if (!arrived) return;
      if (this.text.value.startsWith(text)) this.text.value = this.text.value.slice(text.length);
    }
    this.keys.strokes.value++;
    // Only now: after a paste that was refused, Enter would answer whatever the program is asking.
    if (thenEnter) pane.live.input("\r");
  }

  /** Whether all that was sent has been taken. Selecting the pane changes nothing, but is answered in its turn. */
  private receipt(): Promise<boolean> {
    const { tab } = this;
    const stops: (() => void)[] = [];
    return new Promise<boolean>((resolve) => {
      tab.selectPane(tab.activePane.value?.id ?? "");
      tab.whenSettled(() => resolve(true));
      stops.push(
        tab.on("refused", () => resolve(false)),
        tab.control.state.subscribe((control) => control || resolve(false)),
      );
    }).finally(() => {
      for (const stop of stops) stop();
    });
  }
}

/** An ordinary field, where dictation, swiping and autocorrect work, and nothing is sent until it is right. */
export function Compose({ draft, keys }: { draft: Draft; keys: TouchKeys }) {
  const field = useRef<HTMLTextAreaElement>(null);
  const text = draft.text.value;
  useLayoutEffect(() => {
    const box = field.current;
    box?.focus();
    return () => {
      if (document.activeElement === box && keys.keyboardWanted.value) keys.pane?.focus();
    };
  }, [keys]);

  const button = (label: string, title: string, thenEnter: boolean) => (
    <button
      type="button"
      class={thenEnter ? "button primary" : "button"}
      title={title}
      aria-disabled={draft.sending.value}
      onMouseDown={keepFocus}
      onClick={() => draft.send(thenEnter)}
    >
      {label}
    </button>
  );
  return (
    <div class="compose">
      {/* The copy of the text makes the box grow. */}
      <div class="grows" data-text={text}>
        <textarea
          ref={field}
          rows={1}
          aria-label="Text to send"
          placeholder="Write or dictate"
          value={text}
          onInput={({ currentTarget }) => {
            draft.text.value = currentTarget.value;
          }}
        />
      </div>
      {button("Insert", "Paste it", false)}
      {button("Send", "Paste it and press Enter", true)}
    </div>
  );
}
