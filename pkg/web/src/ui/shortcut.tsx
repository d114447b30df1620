/** A command's keys, beside its name and no part of it. */
export function Shortcut({ keys }: { keys?: string }) {
  return keys ? (
    <span class="shortcut" aria-hidden="true">
      <kbd>{keys}</kbd>
    </span>
  ) : null;
}
