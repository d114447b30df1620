import assert from "node:assert/strict";
import { test } from "node:test";
import { Pacer } from "../src/api/pacer";
import { CHUNK_BYTES, MAX_CHUNKS_AHEAD } from "../src/api/transfer-frames";

let now = 0;
performance.now = () => now;

/** Uploads for ten seconds over a link with one queue, and measures the second half. */
function upload(bytesPerMs, tripMs, typing) {
  const [pacer, answers] = [new Pacer(2 << 10), []];
  let [busyUntil, arrived, moved, longestQueueMs] = [0, 0, 0, 0];
  for (now = 0; now < 10_000; ) {
    const length = pacer.admit();
    if (length === 0) {
      const answer = answers.shift();
      [now, arrived] = [answer.at, arrived + answer.length];
      pacer.arrived(arrived, typing ? now : Number.NEGATIVE_INFINITY);
      continue;
    }
    busyUntil = Math.max(busyUntil, now) + length / bytesPerMs;
    answers.push({ at: busyUntil + tripMs, length });
    assert.ok(answers.reduce((sum, answer) => sum + Math.ceil(answer.length / CHUNK_BYTES), 0) <= MAX_CHUNKS_AHEAD);
    if (now < 5000) continue;
    moved += length;
    longestQueueMs = Math.max(longestQueueMs, busyUntil - now);
  }
  return { share: moved / 5000 / Math.min(bytesPerMs, (MAX_CHUNKS_AHEAD * CHUNK_BYTES) / tripMs), longestQueueMs };
}

test("an upload fills any link, and makes way for keys", () => {
  for (const bytesPerMs of [250, 1000, 12_000, 100_000]) {
    for (const tripMs of [1, 10, 50]) {
      for (const typing of [false, true]) {
        const { share, longestQueueMs } = upload(bytesPerMs, tripMs, typing);
        assert.ok(
          share > 0.85 && longestQueueMs < (typing ? 40 : 120),
          JSON.stringify({ bytesPerMs, tripMs, typing, share, longestQueueMs }),
        );
      }
    }
  }
});
