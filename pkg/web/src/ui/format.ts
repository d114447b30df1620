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

/** The local time for a file's name, such as 2027-01-31-094500. */
export function timeStamp(): string {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace("T", "-").replaceAll(":", "");
}

export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function byteSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(bytes) / 10));
  return power < 1 ? count(bytes, "byte") : `${(bytes / 1024 ** power).toFixed(1)} ${"KMG"[power - 1]}iB`;
}
