// Writes the system's clipboard. Nothing in the page reads it, except as the user pastes.
import { showToast } from "../state/toast";

/** Reports whether the browser allowed it. Over plain HTTP it has no such API. */
export async function offerToClipboard(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

/** For a key or a click, within which the old way works too. */
export async function copyToClipboard(text: string): Promise<boolean> {
  const copied = copyByCommand(text) || (await offerToClipboard(text));
  if (!copied) showToast("Not copied: the browser refused. Allow this page to use the clipboard.");
  return copied;
}

export function fillClipboard(event: ClipboardEvent, text: string): void {
  event.clipboardData?.setData("text/plain", text);
  event.preventDefault();
  event.stopImmediatePropagation();
}

function copyByCommand(text: string): boolean {
  const listening = new AbortController();
  let filled = false;
  const fill = (event: ClipboardEvent) => {
    fillClipboard(event, text);
    filled = true;
  };
  addEventListener("copy", fill, { capture: true, signal: listening.signal });
  const copied = document.execCommand("copy");
  listening.abort();
  return copied && filled;
}

/** Programs pad their rows with spaces, which nobody means to copy. */
export function withoutPadding(text: string): string {
  return text
    .split(/(\r?\n)/)
    .map((part, index) => (index % 2 ? part : part.trimEnd()))
    .join("");
}
