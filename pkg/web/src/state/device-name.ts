// The first match counts, since each browser also claims to be those that came before it.
const BROWSERS = {
  Edge: /Edg/,
  Opera: /OPR\//,
  "Samsung Internet": /SamsungBrowser/,
  Firefox: /Firefox|FxiOS/,
  Chrome: /Chrome|CriOS/,
  Safari: /Safari/,
};
const SYSTEMS = {
  iPhone: /iPhone/,
  iPad: /iPad/,
  Android: /Android/,
  ChromeOS: /CrOS/,
  Windows: /Windows/,
  macOS: /Macintosh/,
  Linux: /Linux/,
};

/** Such as "Firefox on Android". */
export function deviceName(): string {
  const first = (names: Record<string, RegExp>) =>
    Object.entries(names).find(([, pattern]) => pattern.test(navigator.userAgent))?.[0];
  // An iPad says that it is a Mac.
  const system = first(SYSTEMS) === "macOS" && navigator.maxTouchPoints > 1 ? "iPad" : first(SYSTEMS);
  return `${first(BROWSERS) ?? "A browser"}${system ? ` on ${system}` : ""}`;
}
