// tmux numbers its rows from a screen that output keeps moving, so two copies of a history are matched by their text.
import { plain } from "./text";

const MAX_LANDMARKS = 32;

/** What is left of a line whoever wrote it down: tmux and xterm.js differ in tabs and blanks. */
export function gist(line: string): string {
  return plain(line).replace(/\s+/g, "");
}

/** How many of these lines fill so many rows, or about. */
export function linesFilling(lines: string[], rows: number, cols: number): number {
  let count = 0;
  for (let filled = 0; filled < rows && count < lines.length; count++) {
    filled += Math.max(Math.ceil(plain(lines[count] ?? "").length / cols), 1);
  }
  return count;
}

/**
 * Finds where `sample` lies in `lines`: the index of its first line, which may be outside them.
 * Most of its distinct lines must be there. Where text repeats, the place nearest to `expected` wins.
 */
export function locate(sample: string[], lines: string[], expected: number): number | undefined {
  const landmarks = new Map<string, number>();
  for (const [index, text] of sample.map(gist).entries()) {
    if (text && !landmarks.has(text) && landmarks.size < MAX_LANDMARKS) landmarks.set(text, index);
  }
  if (landmarks.size === 0) return expected;

  const votes = new Map<number, number>();
  lines.forEach((line, index) => {
    const within = landmarks.get(gist(line));
    if (within !== undefined) votes.set(index - within, (votes.get(index - within) ?? 0) + 1);
  });
  let [best, most] = [expected, 0];
  for (const [start, count] of votes) {
    const nearer = Math.abs(start - expected) < Math.abs(best - expected);
    if (count > most || (count === most && nearer)) [best, most] = [start, count];
  }
  return most > landmarks.size / 2 ? best : undefined;
}
