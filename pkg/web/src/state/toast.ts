import { signal } from "@preact/signals";

const SHOW_MS = 5_000;

/** One passing message at a time, so that a held key cannot stack them. */
export const toast = signal("");
let timer: number | undefined;

export function showToast(message: string): void {
  toast.value = message;
  clearTimeout(timer);
  timer = setTimeout(() => {
    toast.value = "";
  }, SHOW_MS);
}

export function clearToast(): void {
  toast.value = "";
}
