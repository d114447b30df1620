import { signal } from "@preact/signals";
import { asProblem } from "../api/problem";

const SHOW_MS = 5_000;

/** One passing message at a time, so that a held key cannot stack them. */
export const toast = signal("");
let timer: number | undefined;

export function showToast(message: string): void {
  toast.value = message;
  clearTimeout(timer);
  timer = setTimeout(clearToast, SHOW_MS);
}

export function clearToast(): void {
  toast.value = "";
}

/** For an action whose failure has no place of its own on the page. */
export async function toastFailure(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    showToast(asProblem(error).message);
  }
}
