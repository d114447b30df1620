// The frames of an attachment, as docs/api.md defines them.
import { inflateSync } from "fflate";
import type { Size } from "./http";
import type { Problem } from "./problem";
import { TRANSFER_TAGS, type TransferFrame } from "./transfer-frames";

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

/** A line between panes. Moving it by N cells makes `pane` N times `sign` larger. */
export interface Divider {
  x: number;
  y: number;
  length: number;
  vertical: boolean;
  pane: string;
  sign: 1 | -1;
}

export interface Layout extends Size {
  name: string;
  window: string;
  native_clients: number;
  windows: WindowInfo[];
  panes: PaneInfo[];
  dividers?: Divider[];
}

type Direction = "left" | "right" | "up" | "down";

type Verb =
  | `${"new" | "rename" | "kill" | "next" | "previous" | "last"}_window`
  | `${"kill" | "next" | "last" | "resize"}_pane`
  | `${"pane" | "resize"}_${Direction}`
  | `${"rename" | "kill"}_session`
  | "window_at"
  | "split_right"
  | "split_down"
  | "zoom"
  | "next_layout";

export interface VerbRequest extends Partial<Size> {
  verb: Verb;
  window?: string;
  pane?: string;
  name?: string;
  index?: number;
  cells?: number;
}

/** What a key is bound to: a verb, or something that tmux leaves to its client. */
export type Action =
  Verb | "send_prefix" | "copy_mode" | "detach" | "choose" | "list_keys" | `${"next" | "previous"}_session`;

export interface Binding {
  /** As tmux names it. */
  key: string;
  action: Action;
  index?: number;
  cells?: number;
  repeats?: boolean;
  /** It needs no prefix. */
  root?: boolean;
}

export interface Keys {
  prefixes: string[];
  repeat_ms: number;
  bindings: Binding[];
}

/** A key that only an extended encoding tells from `plain`. */
export interface ModifiedKey {
  code: number;
  modifiers: number;
  plain: string;
}

/** In a frame of input, whichever pane is active once earlier frames have had their effect. */
export const ACTIVE_PANE = `%${0xffffffff}`;

export type Control = "free" | "held" | "yours";

/** All of a session's attachments under one name. */
export interface Watcher {
  name: string;
  link?: boolean;
  you?: boolean;
  control?: boolean;
  count: number;
}

export interface People {
  watching: Watcher[];
  /** Names that are left out. */
  more?: number;
  writer: string;
}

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
  | ({ type: "keys" } & Keys)
  | ({ type: "people" } & People)
  | { type: "done" }
  | { type: "alert"; kind: "bell" | "notification"; window: string; pane: string; text?: string }
  | { type: "clipboard"; pane: string; text: string }
  | TransferFrame
  | { type: "pong" };

export type ClientFrame =
  | ({ type: "attach"; page: string; deflate: true } & Target)
  | ({ type: "take"; take_over: boolean } & Size)
  | { type: "release" | "hide" | "show" }
  | ({ type: "resize"; fit?: boolean } & Size)
  | { type: "select_window"; window: string }
  | { type: "select_pane"; pane: string }
  | ({ type: "verb" } & VerbRequest)
  | ({ type: "key"; pane: string } & ModifiedKey)
  | { type: "refresh"; pane: string }
  | { type: "seen"; window: string }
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
const DEFLATED = 0x80;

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

export function encode(tag: number, operand: number, payload: Uint8Array): Uint8Array<ArrayBuffer> {
  const frame = new Uint8Array(5 + payload.length);
  frame[0] = tag;
  new DataView(frame.buffer).setUint32(1, operand);
  frame.set(payload, 5);
  return frame;
}

/** A download's chunk gets the shape of its text frames. Returns nothing for a frame that this page does not know. */
export function decodeBinary(frame: ArrayBuffer): PaneFrame | TransferFrame | undefined {
  if (frame.byteLength < 5) return undefined;
  const header = new DataView(frame);
  const tag = header.getUint8(0) & ~DEFLATED;
  const operand = header.getUint32(1);
  const sent = new Uint8Array(frame, 5);
  if (tag === TRANSFER_TAGS.chunk) return { type: "transfer", transfer: operand, state: "chunk", chunk: sent };
  if (tag !== OUTPUT && tag !== SNAPSHOT) return undefined;
  const pane = `%${operand}`;
  // The browser's own DecompressionStream answers later, and would let other frames overtake this one.
  const body = header.getUint8(0) & DEFLATED ? inflateSync(sent) : sent;
  if (tag === OUTPUT) return { pane, bytes: body };
  if (body.length < 4) return undefined;
  const size = new DataView(body.buffer, body.byteOffset);
  return { pane, size: { cols: size.getUint16(0), rows: size.getUint16(2) }, bytes: body.subarray(4) };
}
