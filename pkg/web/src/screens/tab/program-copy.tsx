import { useEffect, useState } from "preact/hooks";
import type { Tab } from "../../state/tab";
import { showToast } from "../../state/toast";
import { copyToClipboard, offerToClipboard } from "../../terminal/clipboard";
import { Offer } from "../../ui/feedback";

/** Puts what a program copies (OSC 52) on the clipboard, while its tab is shown. If the browser refuses, a click does. */
export function ProgramCopy({ tab }: { tab: Tab }) {
  const [refused, setRefused] = useState("");

  useEffect(() => {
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
    <Offer
      verb="Copy to clipboard"
      refusal="Do not copy"
      onAccept={() => copyToClipboard(refused).then(dismiss)}
      onRefuse={dismiss}
    >
      {`A program wants to copy ${length(refused)}.`}
    </Offer>
  );
}

function length(text: string): string {
  const count = [...text].length;
  return count === 1 ? "1 character" : `${count.toLocaleString("en")} characters`;
}
