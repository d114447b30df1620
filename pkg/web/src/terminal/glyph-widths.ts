const MAX_KEPT = 50_000;

const widths = new Map<string, number>();

/** Measuring a glyph lays the page out, and xterm.js does it anew for each terminal. xterm-patches.mjs makes it ask here. */
export function glyphWidth(glyphInFont: string, measure: () => number): number {
  const key = `${devicePixelRatio} ${glyphInFont}`;
  const width = widths.get(key) ?? measure();
  if (widths.size >= MAX_KEPT) widths.clear();
  // Out of the document, everything measures 0.
  if (width > 0) widths.set(key, width);
  return width;
}
