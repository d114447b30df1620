import type { Command } from "./commands";
import { modal } from "./modal";
import type { Tab } from "./tab";
import { chooseAndUpload } from "./upload";

export function fileCommands(tab: Tab, pane: string): Command[] {
  const download = () => {
    const selected = tab.panes.get(pane)?.terminal.getSelection().trim() ?? "";
    if (tab.control.claim(pane))
      modal.value = { kind: "download", tab, pane, path: selected.includes("\n") ? "" : selected };
  };
  return [
    { title: "Upload file…", run: () => chooseAndUpload(tab, pane) },
    { title: "Download file…", run: download },
  ];
}
