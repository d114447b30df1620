import type { ComponentChildren } from "preact";
import { Icon, type IconName, Spinner } from "./icons";

/** A message from the server, which puts commands in backticks. */
export function Message({ text }: { text: string }) {
  return (
    <p class="message">{text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</p>
  );
}

interface AlertProps {
  heading?: string;
  message?: string;
  /** Nothing is known to have failed. */
  caution?: boolean;
  children?: ComponentChildren;
}

/** Shows nothing without a message. Children are actions. */
export function Alert({ heading, message, caution, children }: AlertProps) {
  if (!message) return null;
  return (
    <div class={caution ? "alert caution" : "alert"} role="alert">
      <div class="alert-text">
        <Icon name="alert" />
        {heading && <h3>{heading}</h3>}
        <Message text={message} />
      </div>
      <div class="actions">{children}</div>
    </div>
  );
}

interface OfferProps {
  verb: string;
  /** The name of the button that declines. */
  refusal: string;
  onAccept(): void;
  onRefuse(): void;
  children: string;
}

/** Floats over a corner until it is answered, and leaves the focus alone. */
export function Offer({ verb, refusal, onAccept, onRefuse, children }: OfferProps) {
  return (
    <div class="offer" role="alert">
      <p>{children}</p>
      <button type="button" class="button small primary" onClick={onAccept}>
        {verb}
      </button>
      <button type="button" class="button small quiet" aria-label={refusal} onClick={onRefuse}>
        <Icon name="close" />
      </button>
    </div>
  );
}

export function Empty({ icon, title, children }: { icon: IconName; title: string; children: ComponentChildren }) {
  return (
    <div class="empty">
      <span class="tile">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ children }: { children: string }) {
  return (
    <p class="loading" role="status">
      <Spinner />
      {children}
    </p>
  );
}

export type Tone = "good" | "waiting" | "bad" | "off" | "writer";

/** A coloured dot. Give it a label unless the text beside it says the same. */
export function Dot({ tone, label }: { tone: Tone; label?: string }) {
  return label ? (
    <span class={`dot ${tone}`} role="img" aria-label={label} title={label} />
  ) : (
    <span class={`dot ${tone}`} />
  );
}
