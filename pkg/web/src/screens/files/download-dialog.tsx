import { effect } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Download } from "../../state/download";
import { closeModal, type DownloadModal } from "../../state/modal";
import { Dialog, SubmitRow } from "../../ui/dialog";
import { Alert } from "../../ui/feedback";
import { Labelling, VERBATIM } from "../../ui/field";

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
    if (tab.control.claim(pane)) setDownload(new Download(tab, pane, input.current?.value ?? ""));
    else closeModal();
  }

  return (
    <Dialog title="Download file" onClose={closeModal}>
      <form class="stack" onSubmit={submit}>
        <Labelling
          label="Path"
          hint={
            <>
              On {tab.machine.name}: absolute, from <code>~/</code>, or relative to the pane’s directory.
            </>
          }
        >
          {(ids) => <input ref={input} type="text" defaultValue={path} required {...ids} {...VERBATIM} />}
        </Labelling>
        <Alert message={failure} />
        <SubmitRow verb="Download" busy={looking} onCancel={closeModal} />
      </form>
    </Dialog>
  );
}
