// What the palette and the menus offer, each written once.
import type { Action, PaneInfo, VerbRequest, WindowInfo } from "../api/frames";
import { accessSections } from "./access-sections";
import { fileCommands } from "./file-commands";
import { historyCommands } from "./history-commands";
import { type Modal, modal } from "./modal";
import { fullScreen, toggleFullScreen } from "./reserved-keys";
import { changeFontSize, settings, THEMES } from "./settings";
import type { Tab } from "./tab";
import { CONTROL_LABELS } from "./tab-control";
import type { Workspace } from "./workspace";

export interface Command {
  title: string;
  /** Its shortcut, for display. */
  keys?: string;
  /** The binding that does the same, whose key is shown if the user's tmux has one. */
  action?: Action;
  dangerous?: boolean;
  run(): unknown;
}

function verb(tab: Tab, title: string, request: VerbRequest): Command {
  return { title, action: request.verb, run: () => tab.verb(request) };
}

function rename(tab: Tab, noun: string, name: string, request: VerbRequest): Command {
  const run = () => {
    if (tab.control.claim()) modal.value = { kind: "rename", tab, noun, name, request };
  };
  return { title: `Rename ${noun}…`, action: request.verb, run };
}

function kill(tab: Tab, noun: string, name: string, loss: string, request: VerbRequest): Command {
  const run = () => {
    if (tab.control.claim()) modal.value = { kind: "kill", tab, noun, name, loss, request };
  };
  return { title: `Kill ${noun}…`, action: request.verb, dangerous: true, run };
}

function paneCommands(tab: Tab, { id: pane, command }: PaneInfo): Command[] {
  const lastPane = tab.layout.value?.panes.length === 1 && !tab.shownWindow.value?.zoomed;
  const loss = `Its programs end, and its history is lost.${lastPane ? ` ${windowLoss(tab, "Its window closes too.")}` : ""}`;
  return [
    verb(tab, "Split right", { verb: "split_right", pane }),
    verb(tab, "Split down", { verb: "split_down", pane }),
    verb(tab, tab.shownWindow.value?.zoomed ? "Unzoom pane" : "Zoom pane", { verb: "zoom", pane }),
    kill(tab, "pane", `${pane} ${command}`, loss, { verb: "kill_pane", pane }),
  ];
}

export function newWindow(tab: Tab): Command {
  return verb(tab, "New window", { verb: "new_window" });
}

export function renameWindow(tab: Tab, { id: window, name }: WindowInfo): Command {
  return rename(tab, "window", name, { verb: "rename_window", window });
}

function windowCommands(tab: Tab, info: WindowInfo): Command[] {
  const loss = `The programs in all its panes end. ${windowLoss(tab, "")}`;
  return [
    newWindow(tab),
    renameWindow(tab, info),
    kill(tab, "window", info.name, loss, { verb: "kill_window", window: info.id }),
  ];
}

function windowLoss(tab: Tab, otherwise: string): string {
  return tab.layout.value?.windows.length === 1 ? "Nothing else is left of the session, so that ends too." : otherwise;
}

function sessionCommands(tab: Tab): Command[] {
  const name = tab.name.value;
  const loss = `The programs in all its windows end, on ${tab.machine.name}. To leave them running, close the tab instead.`;
  const share = () => {
    modal.value = { kind: "share", tab };
  };
  return [
    { title: "Share…", run: share },
    rename(tab, "session", name, { verb: "rename_session" }),
    kill(tab, "session", name, loss, { verb: "kill_session" }),
  ];
}

/** A tab's commands, in the groups of its menu. They act on the active pane and the window shown. */
export function tabCommands(tab: Tab): Command[][] {
  const pane = tab.activePane.value;
  const window = tab.shownWindow.value;
  if (!pane || !window) return [];
  if (!tab.mayWrite.value) return [historyCommands(tab)];
  return [
    paneCommands(tab, pane),
    historyCommands(tab),
    fileCommands(tab, pane.id),
    windowCommands(tab, window),
    sessionCommands(tab),
  ];
}

/** What the mouse does by other means. */
export function keyboardCommands(tab: Tab): Command[] {
  const control = tab.control.state.value;
  if (!control) return [{ title: "Reattach", run: () => tab.reattach() }];
  if (!tab.mayWrite.value) return [];
  return [
    {
      title: control === "yours" ? "Release control" : CONTROL_LABELS[control],
      run: () => (control === "yours" ? tab.control.release() : tab.control.take()),
    },
    verb(tab, "Next window", { verb: "next_window" }),
    verb(tab, "Previous window", { verb: "previous_window" }),
    verb(tab, "Next pane", { verb: "next_pane" }),
    verb(tab, "Next layout", { verb: "next_layout" }),
    ...(["left", "right", "up", "down"] as const).map((side) =>
      verb(tab, `Move the pane’s edge ${side}`, { verb: `resize_${side}`, cells: 5 }),
    ),
  ];
}

export function pageCommands(workspace: Workspace): Command[] {
  const tab = workspace.shownTab.value;
  const opens = (title: string, dialog: Modal): Command => ({
    title,
    run: () => {
      modal.value = dialog;
    },
  });
  return [
    ...(tab ? [{ title: "Close tab", action: "detach" as const, run: () => workspace.closeTab(tab) }] : []),
    {
      title: fullScreen.value ? "Leave full screen" : "Full screen, with Ctrl+W for the terminal",
      run: toggleFullScreen,
    },
    opens("Settings…", { kind: "settings" }),
    { ...opens("Keyboard shortcuts", { kind: "keys", tab }), action: "list_keys" },
    { title: "Show the overview", run: () => workspace.showOverview() },
    { title: "Show Machines", run: () => workspace.showMachines() },
    ...(workspace.may("observe") ? [{ title: "Show nodes", run: () => workspace.showNodes() }] : []),
    ...accessSections(workspace).map((section) => ({
      title: `Access: ${section}`,
      run: () => workspace.showAccess(section),
    })),
    { title: "Larger font", run: () => changeFontSize(1) },
    { title: "Smaller font", run: () => changeFontSize(-1) },
    ...THEMES.map((theme) => ({
      title: `Theme: ${theme}`,
      run: () => {
        settings.theme.value = theme;
      },
    })),
  ];
}
