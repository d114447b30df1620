import { type Signal, signal } from "@preact/signals";

/** A signal that outlasts the page, and follows other pages. A stored value that is not valid counts as none. */
export function stored<T>(name: string, usual: T, isValid = (value: T) => typeof value === typeof usual): Signal<T> {
  const key = `owlmux.${name}`;
  const read = () =>
    unlessBlocked(() => {
      const value = JSON.parse(localStorage.getItem(key) ?? "null");
      return isValid(value) ? (value as T) : undefined;
    }) ?? usual;
  const setting = signal(read());
  setting.subscribe((value) => {
    if (value !== read()) unlessBlocked(() => localStorage.setItem(key, JSON.stringify(value)));
  });
  addEventListener("storage", (event) => {
    if (event.key === key) setting.value = read();
  });
  return setting;
}

/** A browser that blocks storage throws, and then a choice lasts as long as the page. */
export function unlessBlocked<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}
