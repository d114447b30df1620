// The frames of an attachment, as docs/api.md defines them.
import type { Size } from "./http";
import type { Problem } from "./problem";

export interface WindowInfo {
  id: string;
  index: number;
  name: string;
  active: boolean;
  bell: boolean;
  zoomed: boolean;
}

export interface PaneInfo extends Size {
  id: string;
  x: number;
  y: number;
  active: boolean;
  dead: boolean;
  command: string;
}

export interface Layout extends Size {
  name: string;
  window: string;
  native_clients: number;
  windows: WindowInfo[];
  panes: PaneInfo[];
}

export type Control = "free" | "held" | "yours";

export interface Target {
  machine: string;
  session: string;
  server: string;
}

export type ServerFrame =
  | ({ type: "layout" } & Layout)
  | { type: "control"; state: Control }
  | ({ type: "refused" } & Problem)
  | ({ type: "end" } & Problem)
  | { type: "pong" };

export type ClientFrame =
  | { type: "hello"; key: string }
  | ({ type: "attach" } & Target)
  | ({ type: "take"; take_over: boolean } & Size)
  | { type: "release" }
  | ({ type: "resize"; fit?: boolean } & Size)
  | { type: "select_window"; window: string }
  | { type: "select_pane"; pane: string }
  | { type: "ping" };

export const MIN_CELLS = 2;
export const MAX_CELLS = 1000;

export const INPUT = {
  keys: { tag: 0x01, maxBytes: 64 << 10, limit: "64 KiB" },
  paste: { tag: 0x02, maxBytes: 4 << 20, limit: "4 MiB" },
};
export type InputKind = keyof typeof INPUT;

const CREDIT = 0x03;
const OUTPUT = 0x01;
const SNAPSHOT = 0x02;

/** Terminal bytes for one pane. A snapshot has a size; live output has none. */
export interface PaneFrame {
  pane: string;
  size?: Size;
  bytes: Uint8Array;
}

export function encodeInput(kind: InputKind, pane: string, bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  return encode(INPUT[kind].tag, Number(pane.slice(1)), bytes);
}

export function encodeCredit(count: number): Uint8Array<ArrayBuffer> {
  return encode(CREDIT, count, new Uint8Array());
}

function encode(tag: number, operand: number, payload: Uint8Array): Uint8Array<ArrayBuffer> {
  const frame = new Uint8Array(5 + payload.length);
  frame[0] = tag;
  new DataView(frame.buffer).setUint32(1, operand);
  frame.set(payload, 5);
  return frame;
}

/** Returns nothing for a frame that this page does not know. */
export function decodePaneFrame(frame: ArrayBuffer): PaneFrame | undefined {
  if (frame.byteLength < 5) return undefined;
  const view = new DataView(frame);
  const pane = `%${view.getUint32(1)}`;
  const tag = view.getUint8(0);
  if (tag === OUTPUT) return { pane, bytes: new Uint8Array(frame, 5) };
  if (tag !== SNAPSHOT || frame.byteLength < 9) return undefined;
  return { pane, size: { cols: view.getUint16(5), rows: view.getUint16(7) }, bytes: new Uint8Array(frame, 9) };
}
