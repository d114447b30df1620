import { WebLinksAddon } from "@xterm/addon-web-links";
import type { Terminal } from "@xterm/xterm";
import { isApple } from "../state/browser";

/** A plain click waits this long to see whether it is the first of two, which select. */
const DOUBLE_CLICK_MS = 300;

/** Opens a pane's http and https links, plain or OSC 8, and shows where they lead. */
export class Links {
  private readonly tip = Object.assign(document.createElement("div"), { className: "link-tip", role: "tooltip" });
  /** The click is not one that only gives the pane the focus. */
  private deliberate = false;
  private pending?: number;

  constructor(
    private readonly pane: HTMLElement,
    private readonly programHasMouse: () => boolean,
  ) {
    const press = ({ pointerType }: PointerEvent) => {
      clearTimeout(this.pending);
      this.deliberate = pointerType === "touch" || pane.contains(document.activeElement);
    };
    pane.addEventListener("pointerdown", press, { capture: true });
  }

  serve(terminal: Terminal): void {
    const activate = (event: MouseEvent, link: string) => this.click(event, link, terminal);
    const hovering = { hover: (_: MouseEvent, link: string) => this.hover(link), leave: () => this.hideTip() };
    terminal.options.linkHandler = { activate, ...hovering };
    terminal.loadAddon(new WebLinksAddon(activate, hovering));
  }

  hideTip(): void {
    this.tip.remove();
  }

  private hover(link: string): void {
    const url = webAddress(link);
    if (!url) return;
    // A user name can pose as the host.
    const target = url.origin + url.pathname + url.search + url.hash;
    this.tip.textContent = this.programHasMouse() ? `${isApple ? "⌘" : "Ctrl+"}click: ${target}` : target;
    this.pane.append(this.tip);
  }

  private click(event: MouseEvent, link: string, terminal: Terminal): void {
    const url = webAddress(link);
    if (!url || event.button !== 0 || event.detail > 1 || terminal.hasSelection()) return;
    const open = () => window.open(url, "_blank", "noopener,noreferrer");
    if (isApple ? event.metaKey : event.ctrlKey) open();
    else if (this.deliberate && !this.programHasMouse()) this.pending = setTimeout(open, DOUBLE_CLICK_MS);
  }
}

function webAddress(link: string): URL | undefined {
  const url = URL.canParse(link) ? new URL(link) : undefined;
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined;
}
