import { signal } from "@preact/signals";
import type { VerbRequest } from "../api/frames";
import type { Tab } from "./tab";

export type Modal =
  | { kind: "palette" }
  | { kind: "settings" }
  | { kind: "keys"; tab?: Tab }
  | { kind: "rename"; tab: Tab; noun: string; name: string; request: VerbRequest }
  | { kind: "kill"; tab: Tab; noun: string; name: string; loss: string; request: VerbRequest };

/** The dialog that a command has opened. */
export const modal = signal<Modal | undefined>(undefined);
