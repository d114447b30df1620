export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

export function timeAgo(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes >= 24 * 60) return `${count(Math.floor(minutes / (24 * 60)), "day")} ago`;
  if (minutes >= 60) return `${count(Math.floor(minutes / 60), "hour")} ago`;
  return minutes >= 1 ? `${minutes} min ago` : "just now";
}

export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
