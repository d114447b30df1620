import { useLayoutEffect } from "preact/hooks";
import { isApple } from "../../state/browser";
import { closeModal, modal } from "../../state/modal";
import type { Workspace } from "../../state/workspace";
import { isInPane } from "../../terminal/input";
import { DownloadDialog } from "../files/download-dialog";
import { KeysDialog } from "./keys";
import { Palette } from "./palette";
import { SettingsDialog } from "./settings";
import { ShareDialog } from "./share";
import { KillDialog, RenameDialog } from "./verbs";

/** Whichever dialog a command has opened, and the key that opens the palette. */
export function Modals({ workspace }: { workspace: Workspace }) {
  useLayoutEffect(() => {
    addEventListener("keydown", togglePalette, { capture: true });
    return () => {
      removeEventListener("keydown", togglePalette, { capture: true });
      closeModal();
    };
  }, []);

  const open = modal.value;
  switch (open?.kind) {
    case "palette":
      return <Palette workspace={workspace} />;
    case "settings":
      return <SettingsDialog />;
    case "keys":
      return <KeysDialog tab={open.tab} />;
    case "share":
      return <ShareDialog workspace={workspace} tab={open.tab} />;
    case "rename":
      return <RenameDialog {...open} />;
    case "kill":
      return <KillDialog {...open} />;
    case "download":
      return <DownloadDialog {...open} />;
    default:
      return null;
  }
}

function togglePalette(event: KeyboardEvent): void {
  // In a terminal, a plain Ctrl+K is the program's.
  const held = isApple ? event.metaKey : event.ctrlKey && (event.shiftKey || !isInPane(event));
  if (!held || event.altKey || event.key?.toLowerCase() !== "k") return;
  event.preventDefault();
  event.stopPropagation();
  if (modal.value?.kind === "palette") closeModal();
  else if (!document.querySelector("dialog[open]")) modal.value = { kind: "palette" };
}
