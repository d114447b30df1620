// The frames of uploads and downloads, as docs/api.md defines them.
import type { Problem } from "./problem";

export const CHUNK_BYTES = 32 << 10;
export const MAX_CHUNKS_AHEAD = 64;
export const MAX_JOINED = 8;

export const TRANSFER_TAGS = { upload: 0x10, download: 0x11, chunk: 0x12, ask: 0x13, cancel: 0x14 };

export type TransferFrame = { type: "transfer"; transfer: number } & (
  | { state: "ready"; bytes: number; name?: string; detour?: string }
  | { state: "written"; bytes: number }
  | { state: "chunk"; chunk: Uint8Array<ArrayBuffer> }
  | { state: "done"; paths?: string[]; typed?: boolean }
  | ({ state: "failed"; paths?: string[] } & Problem)
);
