import { effect } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Download } from "../../state/download";
import { closeModal, type DownloadModal } from "../../state/modal";
import { Dialog } from "../../ui/dialog";
import { Alert } from "../../ui/feedback";
import { VERBATIM } from "../../ui/field";

/** Stays open until the file is found, so that a wrong path can be mended. */
export function DownloadDialog({ tab, pane, path }: DownloadModal) {
  const input = useRef<HTMLInputElement>(null);
  const [download, setDownload] = useState<Download>();
  const failure = download?.outcome.value?.failure;
  const looking = download !== undefined && !failure;
  useLayoutEffect(() => input.current?.select(), []);

  useLayoutEffect(() => {
    if (!download) return;
    const stop = effect(() => {
      if (download.size.value === undefined) return;
      download.show();
      closeModal();
    });
    return () => {
      stop();
      if (download.size.value !== undefined) return;
      download.cancel();
      download.dismiss();
    };
  }, [download]);

  function submit(event: Event) {
    event.preventDefault();
    if (looking) return;
    // The toast that says why not would be under the dialog.
    if (tab.claim(pane)) setDownload(new Download(tab, pane, input.current?.value ?? ""));
    else closeModal();
  }

  return (
    <Dialog title="Download file" onClose={closeModal}>
      <form class="stack" onSubmit={submit}>
        <div class="field">
          <label for="download-path">Path</label>
          <input
            ref={input}
            id="download-path"
            type="text"
            aria-describedby="download-path-hint"
            defaultValue={path}
            required
            {...VERBATIM}
          />
          <p id="download-path-hint">
            On {tab.machine.name}: absolute, from <code>~/</code>, or relative to the pane’s directory.
          </p>
        </div>
        <Alert message={failure} />
        <div class="actions">
          <button type="button" class="button" onClick={closeModal}>
            Cancel
          </button>
          <button type="submit" class="button primary" aria-disabled={looking}>
            Download
          </button>
        </div>
      </form>
    </Dialog>
  );
}
