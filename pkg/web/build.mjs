// Writes dist/. The output depends only on src/ and the lock file, so CI can check that it is current.
import { createHash } from "node:crypto";
import { copyFile, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { drawIcons } from "./icons.mjs";
import { xtermPatches } from "./xterm-patches.mjs";

await rm("dist", { recursive: true, force: true });

const { metafile } = await build({
  entryPoints: ["src/main.tsx", "src/styles/main.css", "src/favicon.svg"],
  outdir: "dist/assets",
  entryNames: "[name]-[hash]",
  loader: { ".svg": "copy" },
  plugins: [xtermPatches],
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome125", "firefox124", "safari17.5"],
  legalComments: "none",
  banner: { js: "/*! Third-party licences: ../licenses.txt */" },
  metafile: true,
  logLevel: "warning",
});

const manifest = await readFile("src/app/manifest.json", "utf8");
const favicon = await readFile("src/favicon.svg", "utf8");
for (const [name, png] of await drawIcons(favicon, JSON.parse(manifest).background_color)) {
  await writeFile(`dist/assets/${name}-${createHash("sha256").update(png).digest("hex").slice(0, 8)}.png`, png);
}

const assets = await readdir("dist/assets");
const withHashes = (template) =>
  template.replace(/assets\/(\w+)(\.\w+)/g, (_, name, extension) => {
    return `assets/${assets.find((file) => file.startsWith(`${name}-`) && file.endsWith(extension))}`;
  });
await writeFile("dist/index.html", withHashes(await readFile("src/index.html", "utf8")));
// These two keep their names: a browser knows an installed app and its worker by their URLs.
await writeFile("dist/manifest.json", withHashes(manifest));
await copyFile("src/app/sw.js", "dist/sw.js");
// The server adds this one to a page that it publishes under a path.
await copyFile("src/app/slash.js", "dist/slash.js");

const bundled = Object.keys(metafile.inputs).flatMap(
  (file) => file.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
let notices = "The OwlMux page includes the following software.\n";
for (const directory of [...new Set(bundled)].sort()) {
  const { name, version } = JSON.parse(await readFile(`${directory}/package.json`, "utf8"));
  notices += `\n======== ${name} ${version} ========\n\n${await readFile(`${directory}/LICENSE`, "utf8")}`;
}
await writeFile("dist/licenses.txt", notices);
