import { computed, signal } from "@preact/signals";
import type { Action, Binding, Keys } from "../api/frames";
import { canonical, keyName } from "./key-names";
import { showToast } from "./toast";

/** Does what tmux's client does with the prefix, since our keys reach a pane past tmux's key tables. */
export class KeyTable {
  readonly keys = signal<Keys>({ prefixes: [], repeat_ms: 0, bindings: [] });
  /** The prefix that awaits its key. */
  readonly armed = signal<{ name: string; sent: string } | undefined>(undefined);
  /** Every key is looked up. Of two that mean the same, the first counts. */
  private readonly byName = computed(
    () =>
      new Map(this.keys.value.bindings.toReversed().map((bound) => [`${!!bound.root} ${canonical(bound.key)}`, bound])),
  );
  private repeatUntil = 0;

  /** `perform` also gets what the prefix sent, for send_prefix. */
  constructor(private readonly perform: (binding: Binding, prefix: string) => void) {}

  /** Reports whether the key was tmux's, and so is not the program's. */
  takes(sent: string): boolean {
    const name = keyName(sent);
    const armed = this.armed.value;
    const repeating = performance.now() < this.repeatUntil;
    this.armed.value = undefined;
    this.repeatUntil = 0;

    const prefixed = armed || repeating ? this.find(name, false) : undefined;
    if (prefixed && (armed || prefixed.repeats)) {
      if (prefixed.repeats) this.repeatUntil = performance.now() + this.keys.value.repeat_ms;
      this.perform(prefixed, armed?.sent ?? "");
      return true;
    }
    if (!armed && name && this.keys.value.prefixes.some((prefix) => canonical(prefix) === name)) {
      this.armed.value = { name, sent };
      return true;
    }
    const root = this.find(name, true);
    if (root) this.perform(root, sent);
    else if (armed && name !== "Escape") showToast(`${armed.name} ${name ?? "…"} does nothing here. ${this.help()}`);
    return Boolean(root || armed);
  }

  /** The keys that the user's tmux has for an action, such as "C-b c". */
  describe(action: Action | undefined): string | undefined {
    const binding = this.keys.value.bindings.find((bound) => bound.action === action);
    return binding && this.spell(binding);
  }

  spell({ key, root }: Binding): string {
    return root ? key : `${this.keys.value.prefixes[0] ?? "prefix"} ${key}`;
  }

  private help(): string {
    const keys = this.describe("list_keys");
    return keys ? `${keys} lists the keys that do.` : "";
  }

  private find(name: string | undefined, root: boolean): Binding | undefined {
    return name === undefined ? undefined : this.byName.value.get(`${root} ${name}`);
  }
}
