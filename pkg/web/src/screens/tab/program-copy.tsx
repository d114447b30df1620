import { useEffect, useState } from "preact/hooks";
import type { Tab } from "../../state/tab";
import { showToast } from "../../state/toast";
import { copyToClipboard, offerToClipboard } from "../../terminal/clipboard";
import { Icon } from "../../ui/icons";

/** Puts what a program copies (OSC 52) on the clipboard, while its tab is shown. If the browser refuses, a click does. */
export function ProgramCopy({ tab }: { tab: Tab }) {
  const [refused, setRefused] = useState("");

  useEffect(() => {
    setRefused("");
    return tab.on("clipboard", async ({ text }) => {
      const copied = await offerToClipboard(text);
      setRefused(copied ? "" : text);
      if (copied) showToast(`A program copied ${length(text)}.`);
    });
  }, [tab]);

  function dismiss() {
    setRefused("");
    tab.focusActivePane();
  }

  if (!refused) return null;
  return (
    <div class="program-copy" role="alert">
      <p>{`A program wants to copy ${length(refused)}.`}</p>
      <button type="button" class="button small primary" onClick={() => copyToClipboard(refused).then(dismiss)}>
        Copy to clipboard
      </button>
      <button type="button" class="button small quiet" aria-label="Do not copy" onClick={dismiss}>
        <Icon name="close" />
      </button>
    </div>
  );
}

function length(text: string): string {
  const count = [...text].length;
  return count === 1 ? "1 character" : `${count.toLocaleString("en")} characters`;
}
