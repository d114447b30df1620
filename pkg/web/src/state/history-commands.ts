import { SEARCH_KEYS } from "../terminal/input";
import type { Command } from "./commands";
import type { Tab } from "./tab";

/** None of these needs control. */
export function historyCommands(tab: Tab): Command[] {
  const pane = () => tab.panes.get(tab.focusedPane() ?? "");
  return [
    { title: "Search the history…", keys: SEARCH_KEYS, run: () => pane()?.openSearch() },
    { title: "Copy mode", action: "copy_mode", run: () => pane()?.openHistory() },
    { title: "Save the history", run: () => pane()?.saveHistory() },
  ];
}
