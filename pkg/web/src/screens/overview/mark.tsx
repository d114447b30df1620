import { describeMark, type Mark } from "../../api/overview";
import { Icon } from "../../ui/icons";

export function MarkIcon({ mark }: { mark: Mark }) {
  return <Icon name={mark.reason === "quiet" ? "prompt" : "bell"} />;
}

/** The mark where there is room only for its icon. Shows nothing without one. */
export function SmallMark({ mark }: { mark: Mark | undefined }) {
  if (!mark) return null;
  const label = `Needs you: ${describeMark(mark)}`;
  return (
    <span class="small-mark" role="img" aria-label={label} title={label} data-needs-you={mark.reason}>
      <MarkIcon mark={mark} />
    </span>
  );
}
