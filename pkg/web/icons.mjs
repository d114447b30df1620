// Draws the installed app's icons from the favicon.
import { readFile } from "node:fs/promises";
import { initWasm, Resvg } from "@resvg/resvg-wasm";

// `margin` is around the mark, in the favicon's 32 units. Android may cut a maskable icon to a circle of 80%.
const ICONS = {
  icon192: { pixels: 192, margin: 0 },
  icon512: { pixels: 512, margin: 0 },
  maskable: { pixels: 512, margin: 9, opaque: true },
  apple: { pixels: 180, margin: 5, opaque: true },
};

/** Returns each icon's name and its PNG. */
export async function drawIcons(favicon, background) {
  await initWasm(readFile("node_modules/@resvg/resvg-wasm/index_bg.wasm"));
  return Object.entries(ICONS).map(([name, { pixels, margin, opaque }]) => {
    const side = 32 + 2 * margin;
    const svg = favicon.replace('viewBox="0 0 32 32"', `viewBox="${-margin} ${-margin} ${side} ${side}"`);
    const options = { fitTo: { mode: "width", value: pixels }, background: opaque ? background : undefined };
    return [name, new Resvg(svg, options).render().asPng()];
  });
}
