// Opening a socket takes two to four round trips, so one is kept ready for the next tab.

import type { Login } from "./login";
import { dial, hangUp } from "./socket";

// The server lets it wait for five minutes.
const RENEW_MS = 270_000;
// The tab that took the last one draws its first screen meanwhile.
const REFILL_MS = 150;
const PAUSE_MS = { first: 1_000, longest: 60_000 };
const LEAST_PATIENCE_MS = 400;

export interface Ready {
  socket: WebSocket;
  /** It may have died unnoticed. If not, it answers a ping within this. */
  patienceMs: number;
}

export class Spare {
  private socket?: WebSocket;
  private openedInMs = 0;
  /** Set while one is wanted. */
  private timer?: number;
  private pauseMs = PAUSE_MS.first;

  constructor(private readonly login: Login) {}

  /** Returns the function that stops it. */
  keep(): () => void {
    this.pauseMs = PAUSE_MS.first;
    this.open();
    return () => {
      this.drop();
      clearTimeout(this.timer);
      this.timer = undefined;
    };
  }

  take(): Ready | undefined {
    if (this.timer === undefined) return undefined;
    const socket = this.socket?.readyState === WebSocket.OPEN ? this.socket : undefined;
    if (socket) this.socket = undefined;
    // A browser opens one socket to a server at a time, so one that is stuck would hold up the tab's own.
    this.drop();
    this.openIn(REFILL_MS);
    return socket && { socket, patienceMs: LEAST_PATIENCE_MS + this.openedInMs };
  }

  private open(): void {
    this.drop();
    const began = performance.now();
    // The query only tells it apart in a proxy's log.
    this.socket = dial(this.login, "api/v1/attach?spare");
    this.socket.onopen = () => {
      this.openedInMs = performance.now() - began;
    };
    // The server's only word to a spare is its end.
    this.socket.onmessage = this.socket.onclose = () => {
      this.drop();
      if (performance.now() - began > PAUSE_MS.longest) this.pauseMs = PAUSE_MS.first;
      this.openIn(this.pauseMs);
      this.pauseMs = Math.min(2 * this.pauseMs, PAUSE_MS.longest);
    };
    this.openIn(RENEW_MS);
  }

  private openIn(delayMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.open(), delayMs);
  }

  private drop(): void {
    if (this.socket) hangUp(this.socket);
    this.socket = undefined;
  }
}
