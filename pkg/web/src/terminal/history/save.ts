import { showToast } from "../../state/toast";
import { timeStamp } from "../../ui/format";
import { saveFile } from "../../ui/save-file";
import { History, type Source } from "./history";
import { plain } from "./text";

/** Downloads a pane's history and screen as plain text. If tmux cannot be read, `held` is better than nothing. */
export async function saveHistory(source: Source, held: string[], name: string): Promise<void> {
  showToast("Reading the history…");
  const history = new History(source, { scrollback: [], screen: [], rows: 0, selected: false });
  await history.readAll();
  const lines = history.problem && held.length > history.lines.length ? held : history.lines;
  const text = lines.map((line) => plain(line).trimEnd()).join("\n");
  const safeName = name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(-60);
  const file = `${safeName.replace(/^-/, "")}-${timeStamp()}.txt`;
  saveFile(file, [text.trimEnd(), "\n"]);
  showToast(history.problem ? `Saved only part of the history. ${history.problem}` : `Saved ${file}.`);
}
