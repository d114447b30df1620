import type { Client } from "../api/http";
import { Lane } from "../api/lane";
import type { MachineOverview } from "../api/overview";
import { ApiError } from "../api/problem";
import { Polled } from "./polled";

// A browser opens six connections to a server, and these leave two for everything else.
// A Machine that does not answer moves to a lane where it holds up only its like.
const QUICK = { lane: new Lane(3), waitMs: 2_000 };
const SLOW = { lane: new Lane(1), waitMs: 10_000 };

export interface Reading extends MachineOverview {
  /** On this browser's clock. */
  askedAt: number;
}

/** Reads one Machine's overview again and again, once started. */
export function watchMachine(
  client: Client,
  machineId: string,
  everyMs: () => number,
  onReading: (reading: Reading) => void,
): Polled<Reading> {
  let silent = false;

  async function ask(waitMs: number, unwanted: AbortSignal): Promise<Reading | undefined> {
    const askedAt = Date.now();
    const overdue = AbortSignal.timeout(waitMs);
    try {
      return { ...(await client.overview(machineId, AbortSignal.any([overdue, unwanted]))), askedAt };
    } catch (error) {
      if (overdue.aborted) return undefined;
      throw error;
    }
  }

  return new Polled(async (unwanted) => {
    // The server goes on reading when we give up, so a second quick try finds a first login done.
    for (const { lane, waitMs } of silent ? [SLOW] : [QUICK, QUICK, SLOW]) {
      const reading = await lane.run(() => ask(waitMs, unwanted));
      silent = !reading && lane === SLOW.lane;
      if (!reading) continue;
      onReading(reading);
      return reading;
    }
    throw new ApiError(
      "unreachable",
      `No answer came in ${SLOW.waitMs / 1000} s. Its sessions are not affected. Check the Machine’s load and its link.`,
    );
  }, everyMs);
}
