/** What sets one terminal's rules apart from the same rules of another. */
const OWNER = /(xterm-dom-renderer-owner-|blink_[a-z]+_)\d+/g;
/** Past this many, as after a pinch, the sheets that no terminal uses go. */
const MAX_SHEETS = 16;

interface Shared {
  sheet: CSSStyleSheet;
  /** The class of the terminals that it applies to. */
  owner: string;
}

const sheets = new Map<string, Shared>();
let lastSheet = 0;

/** A terminal has 800 rules, and any change of sheets restyles the page. So terminals that look alike share theirs. */
function sheetFor(css: string): Shared {
  const key = css.replace(OWNER, "$1_");
  const known = sheets.get(key);
  if (known) return known;
  for (const [other, { owner }] of sheets) {
    if (sheets.size >= MAX_SHEETS && !document.querySelector(`.${owner}`)) sheets.delete(other);
  }
  const name = `shared-${++lastSheet}`;
  const made = { sheet: new CSSStyleSheet(), owner: `xterm-dom-renderer-owner-${name}` };
  made.sheet.replaceSync(css.replace(OWNER, `$1${name}`));
  document.adoptedStyleSheets = Array.from(sheets.set(key, made).values(), ({ sheet }) => sheet);
  return made;
}

/**
 * Stands in for the <style> elements that xterm.js creates, which the Content Security Policy forbids.
 * It applies a constructed style sheet to the terminal that it is in. xterm-patches.mjs puts it to use.
 */
class AdoptedStyle extends HTMLElement {
  private css = "";
  private owner = "";

  override get textContent(): string {
    return this.css;
  }

  override set textContent(css: string) {
    // xterm.js sets the same text on every resize.
    if (css === this.css) return;
    this.css = css;
    this.connectedCallback();
  }

  connectedCallback(): void {
    const terminal = this.isConnected && this.css ? this.closest(".xterm") : undefined;
    if (!terminal) return;
    const { owner } = sheetFor(this.css);
    if (!this.owner || !terminal.classList.replace(this.owner, owner)) terminal.classList.add(owner);
    this.owner = owner;
  }
}

customElements.define("adopted-style", AdoptedStyle);
