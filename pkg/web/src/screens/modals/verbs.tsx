import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { closeModal, type KillModal, type RenameModal } from "../../state/modal";
import { Dialog, SubmitRow } from "../../ui/dialog";
import { Alert } from "../../ui/feedback";
import { VERBATIM } from "../../ui/field";

const MAX_NAME = 256;

export function RenameDialog({ tab, noun, name, request }: RenameModal) {
  const input = useRef<HTMLInputElement>(null);
  const [fault, setFault] = useState("");
  useLayoutEffect(() => input.current?.select(), []);

  function submit(event: Event) {
    event.preventDefault();
    const typed = input.current?.value.trim() ?? "";
    if (!typed) return setFault("A name cannot be empty.");
    if ([...typed].length > MAX_NAME)
      return setFault(`A name takes up to ${MAX_NAME} characters. Choose a shorter one.`);
    if (typed !== name) tab.verb({ ...request, name: typed });
    closeModal();
  }

  return (
    <Dialog title={`Rename ${noun}`} onClose={closeModal}>
      <form class="stack" onSubmit={submit}>
        <input ref={input} type="text" aria-label="Name" defaultValue={name} {...VERBATIM} />
        <Alert message={fault} />
        <SubmitRow verb="Rename" onCancel={closeModal} />
      </form>
    </Dialog>
  );
}

/** Cancel has the focus, so that only a deliberate key kills: y, as in tmux. */
export function KillDialog({ tab, noun, name, loss, request }: KillModal) {
  function kill(event: Event) {
    event.preventDefault();
    tab.verb(request);
    closeModal();
  }

  function answer(event: KeyboardEvent) {
    if (event.ctrlKey || event.altKey || event.metaKey || event.key.length > 1 || event.key === " ") return;
    if (event.key.toLowerCase() === "y") return kill(event);
    // Someone who typed on without looking must not reach a y further along.
    event.preventDefault();
    closeModal();
  }

  return (
    <Dialog title={`Kill ${noun} “${name}”?`} onClose={closeModal}>
      <form class="stack" onSubmit={kill} onKeyDown={answer}>
        <p>{loss}</p>
        <SubmitRow verb={`Kill ${noun}`} dangerous onCancel={closeModal} />
      </form>
    </Dialog>
  );
}
