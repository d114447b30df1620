export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/** In its largest whole unit. */
export function timeSince(time: string): string {
  const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(time)) / 1000));
  if (seconds >= 86_400) return count(Math.floor(seconds / 86_400), "day");
  if (seconds >= 3_600) return count(Math.floor(seconds / 3_600), "hour");
  return seconds >= 60 ? `${Math.floor(seconds / 60)} min` : `${seconds} s`;
}

export function timeAgo(time: string): string {
  return Date.now() - Date.parse(time) >= 60_000 ? `${timeSince(time)} ago` : "just now";
}

export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
