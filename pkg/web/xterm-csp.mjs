// Makes xterm.js style itself through the CSSOM, which a policy without 'unsafe-inline' allows.
// Its documentOverride option is not enough: the scrollbar and the cells are made with the global document.
import { readFile } from "node:fs/promises";

const rewrites = [
  // See src/terminal/adopted-style.ts.
  { pattern: /createElement\("style"\)/g, replacement: 'createElement("adopted-style")', count: 3 },
  // True colour.
  {
    pattern: /(\w+)\.setAttribute\("style",`\$\{\1\.getAttribute\("style"\)\|\|""\}\$\{(\w+)\};`\)/g,
    replacement: "$1.style.cssText+=$2",
    count: 1,
  },
];

export const xtermCsp = {
  name: "xterm-csp",
  setup(build) {
    build.onLoad({ filter: /@xterm.xterm.lib.xterm\.mjs$/ }, async ({ path }) => {
      let contents = await readFile(path, "utf8");
      for (const { pattern, replacement, count } of rewrites) {
        const found = contents.match(pattern)?.length ?? 0;
        if (found !== count) throw new Error(`xterm.js changed: ${pattern} matches ${found} times, not ${count}`);
        contents = contents.replace(pattern, replacement);
      }
      return { contents };
    });
  },
};
