import { useLayoutEffect } from "preact/hooks";
import type { Tab } from "../../state/tab";
import { type Transfer, transfers } from "../../state/transfer";
import { Copyable } from "../../ui/copyable";
import { byteSize } from "../../ui/format";
import { Icon } from "../../ui/icons";
import { takeFiles } from "./intake";

const WORDS = {
  upload: { running: "Uploading", done: "Uploaded", failed: "Could not upload" },
  download: { running: "Downloading", done: "Downloaded", failed: "Could not download" },
};

/** Takes files for the tab that is shown, and shows the transfers of every tab. */
export function Transfers({ tab }: { tab?: Tab }) {
  useLayoutEffect(() => {
    const shown = new AbortController();
    takeFiles(tab, shown.signal);
    const askFirst = (event: Event) => transfers.value.some(({ outcome }) => !outcome.value) && event.preventDefault();
    addEventListener("beforeunload", askFirst, { signal: shown.signal });
    return () => shown.abort();
  }, [tab]);

  return (
    <div class="transfers" role="log" aria-label="File transfers">
      {transfers.value.map((transfer) => (
        <Notice key={transfer.id} transfer={transfer} />
      ))}
    </div>
  );
}

function Notice({ transfer }: { transfer: Transfer }) {
  const outcome = transfer.outcome.value;
  const state = outcome ? (outcome.failure ? "failed" : "done") : "running";
  const title = `${WORDS[transfer.direction][state]} ${transfer.name.value}`;
  const paths = outcome?.paths?.join(" ");
  const remark = outcome?.failure ? `${outcome.failure}${paths ? " These did arrive:" : ""}` : outcome?.remark;

  function close() {
    if (outcome) transfer.dismiss();
    else transfer.cancel();
    transfer.tab.focusActivePane();
  }

  return (
    <div class={`transfer ${state}`}>
      <div class="transfer-head">
        <Icon name={({ running: transfer.direction, done: "check", failed: "alert" } as const)[state]} />
        <strong class="name" title={title}>
          {title}
        </strong>
        <button
          type="button"
          class="button quiet small"
          aria-label={`${outcome ? "Dismiss" : "Cancel"}: ${title}`}
          onClick={close}
        >
          {outcome ? <Icon name="close" /> : "Cancel"}
        </button>
      </div>
      {!outcome && <Progress transfer={transfer} label={title} />}
      {remark && <p>{remark}</p>}
      {paths && (remark ? <Copyable what="path" text={paths} /> : <code class="name">{paths}</code>)}
    </div>
  );
}

/** A screen reader asks the bar, and is spared the running count. */
function Progress({ transfer, label }: { transfer: Transfer; label: string }) {
  const size = transfer.size.value;
  const moved = transfer.moved.value;
  return (
    <>
      <progress aria-label={label} aria-live="off" max={size || 1} value={moved} />
      <p aria-hidden="true">{size === undefined ? "Connecting…" : `${byteSize(moved)} of ${byteSize(size)}`}</p>
    </>
  );
}
