import { signal } from "@preact/signals";
import type { VerbRequest } from "../api/frames";
import { isApple } from "./browser";
import type { Tab } from "./tab";

export const PALETTE_KEYS = isApple ? "⌘K" : "Ctrl+Shift+K";

/** A verb that waits for the user's answer. */
interface Question {
  tab: Tab;
  noun: string;
  name: string;
  request: VerbRequest;
}

export type RenameModal = { kind: "rename" } & Question;
export type KillModal = { kind: "kill"; loss: string } & Question;
export type DownloadModal = { kind: "download"; tab: Tab; pane: string; path: string };
export type Modal =
  | { kind: "palette" | "settings" }
  | { kind: "keys"; tab?: Tab }
  | { kind: "share"; tab: Tab }
  | RenameModal
  | KillModal
  | DownloadModal;

/** The dialog that a command has opened. */
export const modal = signal<Modal | undefined>(undefined);

export function closeModal(): void {
  modal.value = undefined;
}
