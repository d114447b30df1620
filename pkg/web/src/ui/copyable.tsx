import { useEffect, useRef, useState } from "preact/hooks";
import { offerToClipboard } from "../terminal/clipboard";
import { Icon } from "./icons";

const CONFIRM_MS = 2_000;

export function Copyable({ what, text }: { what: string; text: string }) {
  const code = useRef<HTMLElement>(null);
  const [copied, setCopied] = useState(false);

  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), CONFIRM_MS);
    return () => clearTimeout(timer);
  }, [copied]);

  async function copy() {
    if (await offerToClipboard(text)) return setCopied(true);
    // If the old way fails too, the text is left selected.
    if (code.current) getSelection()?.selectAllChildren(code.current);
    setCopied(document.execCommand("copy"));
  }

  return (
    <div class="copyable">
      <code ref={code} data-copy={what}>
        {text}
      </code>
      <button type="button" class="button small" aria-label={`${copied ? "Copied" : "Copy"} ${what}`} onClick={copy}>
        <Icon name={copied ? "check" : "copy"} />
        {copied ? "Copied" : "Copy"}
      </button>
    </div>
  );
}
