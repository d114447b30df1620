// What a remembered device keeps in the browser: its half of the login, and the names of its tabs.
import { effect } from "@preact/signals";
import { type MachineRef, pageBase, type SessionRef } from "../api/http";
import { pageVisible } from "./browser";
import { unlessBlocked } from "./storage";
import type { Workspace } from "./workspace";

export interface RememberedDevice {
  id: string;
  /** Useless without the HttpOnly cookie, as that is without this. */
  proof: string;
}

interface SavedTabs {
  device: string;
  tabs: { machine: MachineRef; session: SessionRef; shown?: boolean }[];
}

// Deployments under different paths of one host share its storage.
const DEVICE = `owlmux.device ${pageBase.pathname}`;
const TABS = `owlmux.tabs ${pageBase.pathname}`;

type Store = "localStorage" | "sessionStorage";
const read = <T>(store: Store, key: string) => unlessBlocked<T>(() => JSON.parse(window[store].getItem(key) ?? ""));
const write = (store: Store, key: string, value: object) =>
  unlessBlocked(() => window[store].setItem(key, JSON.stringify(value)));

export function rememberedDevice(): RememberedDevice | undefined {
  const device = read<RememberedDevice | null>("localStorage", DEVICE);
  // Anything else could not travel in a request, which would fail for ever as if the server were down.
  const isWord = (part: unknown) => typeof part === "string" && /^[\w-]+$/.test(part);
  return device && isWord(device.id) && isWord(device.proof) ? device : undefined;
}

/** Reports whether the browser kept it. */
export function rememberDevice({ id, proof }: RememberedDevice): boolean {
  write("localStorage", DEVICE, { id, proof });
  return rememberedDevice()?.id === id;
}

/** Leaves alone a newer login that another page of this browser has made. */
export function forgetDevice(id: string | undefined): void {
  unlessBlocked(() => {
    sessionStorage.removeItem(TABS);
    if ((rememberedDevice()?.id ?? id) !== id) return;
    localStorage.removeItem(DEVICE);
    localStorage.removeItem(TABS);
  });
}

/** Calls back when another page of this browser signs in or out. */
export function onDeviceChange(listener: () => void): void {
  addEventListener("storage", ({ key }) => (key === DEVICE || key === null) && listener());
}

/**
 * Brings back the device's tabs, and keeps them until the function that it returns is called.
 * A reloaded page gets its own tabs, and a new page those of the one last used.
 */
export function keepTabs(workspace: Workspace, device: string): () => void {
  for (const { machine, session, shown } of savedTabs(device)) {
    const tab = workspace.restoreTab(machine, session);
    if (shown) workspace.showTab(tab);
  }
  return effect(() => {
    const tabs = workspace.tabs.value.map((tab) => ({
      machine: tab.machine,
      session: { id: tab.session.id, server: tab.session.server, name: tab.name.value },
    }));
    const shown = workspace.tabs.value.map((tab) => tab === workspace.shownTab.value);
    write("sessionStorage", TABS, { device, tabs: tabs.map((tab, i) => ({ ...tab, shown: shown[i] })) });
    if (pageVisible.value) write("localStorage", TABS, { device, tabs });
  });
}

function savedTabs(device: string): SavedTabs["tabs"] {
  const stores = ["sessionStorage", "localStorage"] as const;
  const saved = stores.map((store) => read<SavedTabs | null>(store, TABS)).find((one) => one?.device === device);
  const isWhole = (tab: Partial<SavedTabs["tabs"][number]> | null) =>
    [tab?.machine?.id, tab?.machine?.name, tab?.session?.id, tab?.session?.server, tab?.session?.name].every(
      (part) => typeof part === "string",
    );
  return Array.isArray(saved?.tabs) ? saved.tabs.filter(isWhole) : [];
}
