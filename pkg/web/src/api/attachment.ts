import { type ClientFrame, decodeBinary, encodeCredit, type PaneFrame, type ServerFrame, type Target } from "./frames";
import { Heartbeat } from "./heartbeat";
import type { Login } from "./login";
import type { Problem } from "./problem";
import { dial, hangUp } from "./socket";
import type { Ready } from "./spare";

const ATTACH_WAIT_MS = 20_000;
// The server minds no debt under 4 KiB, however old, so an echo needs no frame in return.
const CREDIT_BATCH_BYTES = 1 << 10;
// Coming back costs snapshots, which a glance elsewhere is not worth.
const HIDE_AFTER_MS = 500;
// On a near link the first snapshot follows the layout this closely, and the page then draws once for both.
const GATHER_MS = 6;

/** Lets control move between this page's tabs. */
const PAGE_ID = crypto.getRandomValues(new Uint32Array(4)).join("-");

export interface AttachmentEvents {
  onFrame(frame: ServerFrame): void;
  /** Must call `done` once, when it has finished with the frame. */
  onPaneFrame(frame: PaneFrame, done: () => void): void;
  onSilent(silent: boolean): void;
  /** The last event. */
  onEnd(problem: Problem): void;
}

/** One WebSocket, from hello to end. It never reconnects, and drops whatever it cannot send at once. */
export class Attachment {
  private socket: WebSocket;
  private spareTimer?: number;
  private readonly attachTimer = setTimeout(() => this.lost("The server did not answer in time."), ATTACH_WAIT_MS);
  private readonly heartbeat = new Heartbeat({
    ping: () => this.send({ type: "ping" }),
    unsent: () => this.socket.bufferedAmount,
    onSilent: (silent) => this.events.onSilent(silent),
    onDead: () => this.lost("The server stopped answering."),
  });
  private credit = 0;
  /** The frames before the first snapshot, until that has come or is late. */
  private gathered?: (string | ArrayBuffer)[] = [];
  private gatherTimer?: number;
  private closed = false;
  private hidden = false;
  private hideTimer?: number;

  constructor(
    login: Login,
    private readonly target: Target,
    private readonly events: AttachmentEvents,
    spare?: Ready,
  ) {
    this.socket = spare?.socket ?? dial(login);
    if (spare) this.trySpare(spare.patienceMs, login);
    else this.awaitOpening();
  }

  send(frame: ClientFrame | Uint8Array<ArrayBuffer>): void {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    this.socket.send(frame instanceof Uint8Array ? frame : JSON.stringify(frame));
  }

  /** While nobody can see it, the server sends no output. */
  setSeen(seen: boolean): void {
    const tell = () => {
      this.hidden = !seen;
      this.send({ type: seen ? "show" : "hide" });
    };
    clearTimeout(this.hideTimer);
    if (seen !== this.hidden) return;
    if (seen) tell();
    else this.hideTimer = setTimeout(tell, HIDE_AFTER_MS);
  }

  /** Checks now that the server is still there. */
  probe(): void {
    this.heartbeat.probe();
  }

  /** No event follows. */
  close(): void {
    clearTimeout(this.attachTimer);
    clearTimeout(this.spareTimer);
    clearTimeout(this.hideTimer);
    this.closed = true;
    this.heartbeat.stop();
    hangUp(this.socket);
  }

  /** An attach can take long, so a ping ahead of it tells whether the socket is alive. */
  private trySpare(patienceMs: number, login: Login): void {
    const startAfresh = () => {
      clearTimeout(this.spareTimer);
      hangUp(this.socket);
      this.socket = dial(login);
      this.awaitOpening();
    };
    this.spareTimer = setTimeout(startAfresh, patienceMs);
    this.socket.onclose = startAfresh;
    this.socket.onmessage = ({ data }: MessageEvent<string>) => {
      if (JSON.parse(data).type !== "pong") return startAfresh();
      clearTimeout(this.spareTimer);
      this.listen();
    };
    this.send({ type: "ping" });
    this.ask();
  }

  private awaitOpening(): void {
    this.socket.onclose = () => this.lost("The server cannot be reached.");
    this.socket.onopen = () => {
      this.listen();
      this.ask();
    };
  }

  private ask(): void {
    this.send({ type: "attach", page: PAGE_ID, deflate: true, ...this.target });
    if (this.hidden) this.send({ type: "hide" });
  }

  private listen(): void {
    this.socket.onclose = () => {
      // One of them may say why.
      this.stopGathering();
      if (!this.closed) this.lost("The connection to the server was lost.");
    };
    this.socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      clearTimeout(this.attachTimer);
      this.heartbeat.heard();
      if (!this.gathered) return this.receive(data);
      this.gathered.push(data);
      if (typeof data === "string") this.gatherTimer ??= setTimeout(() => this.stopGathering(), GATHER_MS);
      else this.stopGathering();
    };
  }

  private stopGathering(): void {
    const frames = this.gathered ?? [];
    this.gathered = undefined;
    for (const data of frames) if (!this.closed) this.receive(data);
  }

  private receive(data: string | ArrayBuffer): void {
    if (typeof data === "string") this.receiveText(JSON.parse(data));
    else this.receiveBinary(data);
  }

  private receiveText(frame: ServerFrame): void {
    if (frame.type === "end") this.end({ ...frame, code: frame.cause ?? frame.code });
    else this.events.onFrame(frame);
  }

  private receiveBinary(data: ArrayBuffer): void {
    const frame = decodeBinary(data);
    if (!frame) this.returnCredit(data.byteLength);
    else if ("type" in frame) this.events.onFrame(frame);
    else this.events.onPaneFrame(frame, () => this.returnCredit(data.byteLength));
  }

  private returnCredit(count: number): void {
    this.credit += count;
    if (this.credit < CREDIT_BATCH_BYTES) return;
    this.send(encodeCredit(this.credit));
    this.credit = 0;
  }

  private lost(message: string): void {
    this.end({ code: "no_server", message });
  }

  private end(problem: Problem): void {
    this.close();
    this.events.onEnd(problem);
  }
}
