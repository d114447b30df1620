import type { Terminal } from "@xterm/xterm";

/** The last row of the screen that is not blank, or else the first. */
export function lastLine(terminal?: Terminal): { row: number; text: string } {
  for (let row = (terminal?.rows ?? 0) - 1; terminal && row >= 0; row--) {
    const { active } = terminal.buffer;
    const text = active
      .getLine(active.baseY + row)
      ?.translateToString()
      .trim();
    if (text) return { row, text };
  }
  return { row: 0, text: "" };
}
