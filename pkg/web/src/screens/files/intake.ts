// Turns files that are dropped or pasted into uploads.

import type { Tab } from "../../state/tab";
import { showToast } from "../../state/toast";
import { upload } from "../../state/upload";
import { isInPane } from "../../terminal/input";
import { timeStamp } from "../../ui/format";

/** What browsers call an image that is no file of its own. */
const CLIPBOARD_IMAGE = /^image\.\w+$/;

/** Listens on the whole page, since a browser opens a file that is dropped anywhere else, and so leaves the page. */
export function takeFiles(tab: Tab | undefined, until: AbortSignal): void {
  const options = { capture: true, signal: until };
  let marked: HTMLElement | undefined;
  const mark = (pane?: HTMLElement) => {
    if (pane === marked) return;
    marked?.removeAttribute("data-drop");
    marked = pane;
    marked?.setAttribute("data-drop", "");
  };
  const onDrag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = "copy";
    const pane = paneUnder(event);
    mark(event.type === "dragover" ? pane : undefined);
    if (event.type !== "drop") return;
    if (tab && pane?.dataset.pane) upload(tab, pane.dataset.pane, filesIn(event.dataTransfer));
    else showToast("To upload a file, drop it on a pane.");
  };
  for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, options);
  // A drag has no pointer events, so one shows that it is over, however it ended.
  addEventListener("pointermove", () => mark(), options);
  if (tab) addEventListener("paste", (event) => onPaste(tab, event), options);
}

/** Looks through notices, which lie over the panes. */
function paneUnder({ clientX, clientY }: DragEvent): HTMLElement | undefined {
  const elements = document.elementsFromPoint(clientX, clientY);
  return elements.find((element): element is HTMLElement => element.matches("[data-pane]"));
}

function filesIn(data: DataTransfer): File[] {
  if (![...data.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) return [...data.files];
  showToast("Nothing was uploaded: folders cannot be. Pack the folder into an archive, or drop the files in it.");
  return [];
}

function onPaste(tab: Tab, event: ClipboardEvent): void {
  const data = event.clipboardData;
  const pane = tab.focusedPane();
  if (!data || !pane || document.querySelector("dialog[open]")) return;
  const [first] = data.files;
  const hasText = data.getData("text/plain") !== "";
  if (!first) {
    // Ctrl+Shift+V pastes as plain text, which hides an image.
    if (isInPane(event) && !hasText) void readClipboardImage().then((image) => image && uploadImage(tab, pane, image));
    return;
  }
  const isImage = data.files.length === 1 && CLIPBOARD_IMAGE.test(first.name);
  // A spreadsheet or a word processor adds a picture of the text that was copied.
  if (isImage && hasText) return;
  event.preventDefault();
  event.stopPropagation();
  if (isImage) uploadImage(tab, pane, first);
  else upload(tab, pane, filesIn(data));
}

async function readClipboardImage(): Promise<Blob | undefined> {
  try {
    const items = await navigator.clipboard.read();
    return await items.find(({ types }) => types.includes("image/png"))?.getType("image/png");
  } catch {
    showToast("The clipboard holds no text, and the browser will not show more. For an image, press Shift+Insert.");
    return undefined;
  }
}

function uploadImage(tab: Tab, pane: string, image: Blob): void {
  const extension = /^image\/(\w+)/.exec(image.type)?.[1] ?? "png";
  upload(tab, pane, [new File([image], `screenshot-${timeStamp()}.${extension}`)], { private: true });
}
