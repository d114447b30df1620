// Carries out what a tmux key is bound to.
import type { Action, Binding } from "../api/frames";
import { tabCommands } from "./commands";
import { modal } from "./modal";
import type { Tab } from "./tab";
import { showToast } from "./toast";
import type { Workspace } from "./workspace";

export function perform(workspace: Workspace, tab: Tab, { action, index, cells }: Binding, prefix: string): void {
  const pane = tab.focusedPane();
  switch (action) {
    case "send_prefix":
      if (pane) tab.input.typePastBindings(pane, prefix);
      return;
    case "copy_mode":
      tab.openWhenSettled(() => tab.panes.get(tab.focusedPane() ?? "")?.openHistory());
      return;
    case "detach":
      tab.whenSettled(() => workspace.closeTab(tab));
      return;
    case "choose":
      modal.value = { kind: "palette" };
      return;
    case "list_keys":
      modal.value = { kind: "keys", tab };
      return;
    case "next_session":
    case "previous_session":
      workspace.showTab(neighbour(workspace.tabs.value, tab, action === "next_session") ?? tab);
      return;
    case "next_window":
    case "previous_window":
    case "window_at":
      if (tab.onlyLooks.value) look(tab, action, index ?? 0);
      else tab.verb({ verb: action, index });
      return;
    case "rename_window":
    case "rename_session":
      // The name's first letters may be on their way, so this cannot wait to learn which window it is for.
      if (tab.control.claim(pane) && !tab.settled) {
        modal.value = {
          kind: "rename",
          tab,
          noun: action.slice("rename_".length),
          name: "",
          request: { verb: action },
        };
      } else ask(tab, action);
      return;
    case "kill_pane":
    case "kill_window":
    case "kill_session":
      if (tab.control.claim(pane)) tab.openWhenSettled(() => ask(tab, action));
      return;
    default:
      if (tab.control.claim(pane)) tab.verb({ verb: action, cells });
  }
}

function ask(tab: Tab, action: Action): void {
  const commands = tabCommands(tab).flat();
  commands.find((command) => command.action === action)?.run();
}

/** An observer turns the pages without moving tmux. */
function look(tab: Tab, action: "next_window" | "previous_window" | "window_at", index: number): void {
  const windows = tab.layout.value?.windows ?? [];
  const window =
    action === "window_at"
      ? windows.find((info) => info.index === index)
      : neighbour(windows, tab.shownWindow.value, action === "next_window");
  if (window) tab.selectWindow(window.id);
  else showToast(`There is no window ${index}.`);
}

function neighbour<T>(ring: T[], item: T | undefined, next: boolean): T | undefined {
  return ring.at((ring.indexOf(item as T) + (next ? 1 : -1)) % ring.length);
}
