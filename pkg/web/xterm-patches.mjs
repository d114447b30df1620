// Rewrites xterm.js as it is bundled. The build fails if an upgrade moves what is rewritten.
import { readFile } from "node:fs/promises";

const rewrites = [
  // These two make it style itself through the CSSOM, which a policy without 'unsafe-inline' allows. Its
  // documentOverride option is not enough: the scrollbar and the cells are made with the global document.
  // See src/terminal/adopted-style.ts.
  { pattern: /createElement\("style"\)/g, replacement: 'createElement("adopted-style")', count: 3 },
  // True colour.
  {
    pattern: /(\w+)\.setAttribute\("style",`\$\{\1\.getAttribute\("style"\)\|\|""\}\$\{(\w+)\};`\)/g,
    replacement: "$1.style.cssText+=$2",
    count: 1,
  },
  // It measures the contrast of inverse text between the foreground and itself, and so turns that text grey.
  {
    pattern: /(_applyMinimumContrast\(\w+,\w+,)(\w+)\.foreground(,\w+,\w+,\w+\)\|\|(\w+)&&)/g,
    replacement: "$1$4?$2.background:$2.foreground$3",
    count: 1,
  },
  // Each scroll and each snapshot tells it that nothing is selected, and it draws every row a second time for that.
  {
    pattern: /(handleSelectionChanged\((\w+),\w+,\w+\)\{)(this\._selectionState\.start=)/g,
    replacement: "$1if(!$2&&!this._selectionState.start)return;$3",
    count: 1,
  },
  // Moving its text field at every echo lays the page out ahead of the frame that does so anyway.
  {
    pattern:
      /(this\.onCursorMove\(\(\)=>\{this\._renderService\.handleCursorMove\(\),)(this\._syncTextArea\(\))\}\)\)/g,
    replacement:
      "$1this._cursorMoved=!0})),this._register(this._renderService.onRender(()=>{this._cursorMoved&&$2,this._cursorMoved=!1}))",
    count: 1,
  },
  // See src/terminal/glyph-widths.ts.
  {
    pattern: /(_measure\((\w+),(\w+)\)\{)(let \w+=this\._measureElements[^}]+)\}/g,
    replacement: "$1return glyphWidth([this._font,this._fontSize,$3,$2].join(),()=>{$4})}",
    count: 1,
  },
];
const imports = 'import { glyphWidth } from "./src/terminal/glyph-widths";';

export const xtermPatches = {
  name: "xterm-patches",
  setup(build) {
    build.onLoad({ filter: /@xterm.xterm.lib.xterm\.mjs$/ }, async ({ path }) => {
      let contents = await readFile(path, "utf8");
      for (const { pattern, replacement, count } of rewrites) {
        const found = contents.match(pattern)?.length ?? 0;
        if (found !== count) throw new Error(`xterm.js changed: ${pattern} matches ${found} times, not ${count}`);
        contents = contents.replace(pattern, replacement);
      }
      return { contents: imports + contents, resolveDir: import.meta.dirname };
    });
  },
};
