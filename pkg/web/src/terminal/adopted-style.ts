/**
 * Stands in for the <style> elements that xterm.js creates, which the Content Security Policy forbids.
 * It holds a constructed style sheet, in force while the element is in the document. xterm-patches.mjs puts it to use.
 */
class AdoptedStyle extends HTMLElement {
  private readonly sheet = new CSSStyleSheet();
  private css = "";

  override get textContent(): string {
    return this.css;
  }

  override set textContent(css: string) {
    // xterm.js sets the same text on every resize, and replacing a sheet restyles the page.
    if (css !== this.css) this.sheet.replaceSync(css);
    this.css = css;
  }

  connectedCallback(): void {
    document.adoptedStyleSheets.push(this.sheet);
  }

  disconnectedCallback(): void {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== this.sheet);
  }
}

customElements.define("adopted-style", AdoptedStyle);
