// Times any page that has an xterm.js terminal.
window.probe = {
  terminal: () => window.term ?? document.querySelector("[data-pane]")?.terminal,

  screen() {
    const { rows = 0, buffer } = this.terminal() ?? {};
    const line = (y) => buffer.active.getLine(buffer.active.baseY + y).translateToString();
    return Array.from({ length: rows }, (_, y) => line(y)).join("\n");
  },

  // The nth key or click from now starts the nth clock, which stops once the screen holds the nth text or a later one.
  // With `predicted`, a prediction of the text's last character stops it too.
  expect(texts, predicted) {
    const starts = [];
    const times = [];
    const { promise: finished, resolve: finish } = Promise.withResolvers();
    const start = (event) => starts.length < texts.length && starts.push({ made: event.timeStamp, handled: performance.now() });
    const predictions = () => (predicted ? Array.from(document.querySelectorAll("[data-prediction]"), (cell) => cell.textContent).join("") : "");

    let watched, parsed;
    const look = () => {
      const now = performance.now();
      if (watched !== this.terminal()) {
        parsed?.dispose();
        watched = this.terminal();
        parsed = watched?.onWriteParsed(look);
      }
      if (times.length === starts.length) return;
      const screen = this.screen();
      const shows = (text) => screen.includes(text) || predictions().endsWith(text.at(-1));
      const last = starts.findLastIndex((_, i) => i >= times.length && shows(texts[i]));
      while (times.length <= last) {
        const { made, handled } = starts[times.length];
        if (times.push({ queued: handled - made, took: now - handled }) === texts.length) finish();
      }
    };
    // A terminal that is there already is spared the observer's cost.
    const changes = new MutationObserver(look);
    if (predicted || !this.terminal()) changes.observe(document.body, { subtree: true, childList: true, characterData: true });
    look();
    for (const type of ["keydown", "click"]) addEventListener(type, start, true);

    // Gives the clocks that have stopped by `limit` ms after the last one started.
    this.read = async (limit) => {
      const spent = performance.now() - starts.at(-1).made;
      await Promise.race([finished, new Promise((resolve) => setTimeout(resolve, limit - spent))]);
      for (const type of ["keydown", "click"]) removeEventListener(type, start, true);
      changes.disconnect();
      parsed?.dispose();
      return times;
    };
  },
};
