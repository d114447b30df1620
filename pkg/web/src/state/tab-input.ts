import { ACTIVE_PANE, encodeInput, INPUT, type InputKind, type ModifiedKey } from "../api/frames";
import type { Settling } from "./settling";
import type { Tab } from "./tab";
import { showToast } from "./toast";

const utf8 = new TextEncoder();

/**
 * What is typed into a tab, on its way to the socket.
 * A key goes to the first that wants it: tmux's bindings, the pane's history, and then the program.
 */
export class TabInput {
  /** Something was typed on the latest attachment, so a broken link may have lost the end of it. */
  typed = false;
  /** Transfers make way for a while after this. */
  typedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly tab: Tab,
    private readonly settling: Settling,
  ) {}

  type(pane: string, keys: string): void {
    if (!this.tab.keyTable.takes(keys)) this.typePastBindings(pane, keys);
  }

  typePastBindings(pane: string, keys: string): void {
    if (!this.keepsFromProgram(pane, keys)) this.send("keys", pane, keys);
  }

  typeModified(pane: string, key: ModifiedKey): void {
    const { tab } = this;
    if (tab.keyTable.takes(`\x1b[${key.code};${key.modifiers}u`)) return;
    if (this.keepsFromProgram(pane, key.plain) || !tab.control.claim(pane)) return;
    tab.send({ type: "key", pane: this.typeInto(pane), ...key });
    this.predict(pane, key.plain, false);
  }

  /** Reports whether it was sent. If not, the user has been told. */
  paste(pane: string, text: string): boolean {
    if (text.includes("\0")) {
      showToast("Not sent: the text holds a NUL character, which tmux cannot paste. Upload it as a file instead.");
      return false;
    }
    // tmux turns each LF into CR, so CRLF would press Enter twice.
    return text !== "" && this.send("paste", pane, text.replaceAll("\r\n", "\n"));
  }

  /** What the mouse sends is for the pane under it, whichever is active. It is no key of tmux's, and takes no control. */
  report(pane: string, report: string | Uint8Array): void {
    if (!this.tab.control.acceptsInput()) return;
    this.typed = true;
    this.tab.panes.get(pane)?.backToLive();
    this.tab.send(encodeInput("keys", pane, typeof report === "string" ? utf8.encode(report) : report));
    this.hidePredictions();
  }

  hidePredictions(): void {
    for (const pane of this.tab.panes.values()) pane.predictions.interrupt();
  }

  private keepsFromProgram(pane: string, keys: string): boolean {
    if (this.settling.opening) showToast("Not sent: tmux has not yet answered the keys before it.");
    return this.settling.opening || (!this.settling.moving && !!this.tab.panes.get(pane)?.takesKeys(keys));
  }

  private send(kind: InputKind, pane: string, text: string): boolean {
    const bytes = utf8.encode(text);
    if (bytes.length > INPUT[kind].maxBytes) {
      showToast(`Not sent: the limit is ${INPUT[kind].limit} at a time.`);
      return false;
    }
    if (!this.tab.control.claim(pane)) return false;
    this.tab.send(encodeInput(kind, this.typeInto(pane), bytes));
    this.predict(pane, text, kind === "keys");
    return true;
  }

  /** Keys typed ahead of a verb's result belong to the pane that it makes active, which only the server knows yet. */
  private typeInto(pane: string): string {
    this.typed = true;
    this.typedAt = performance.now();
    if (!this.settling.moving) this.tab.panes.get(pane)?.backToLive();
    return this.settling.over ? pane : ACTIVE_PANE;
  }

  /** Keys typed ahead of a verb's result may echo in any pane. */
  private predict(pane: string, text: string, plain: boolean): void {
    const { over } = this.settling;
    for (const [id, { predictions }] of this.tab.panes) if (id === pane || !over) predictions.sent(text, plain);
    if (!over) this.hidePredictions();
  }
}
