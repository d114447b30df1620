/** The browser may ask where to save before it reads the file. */
const KEEP_MS = 60_000;

/** Hands a file to the browser's downloads. Its type keeps it from ever being shown as a page of ours. */
export function saveFile(name: string, parts: BlobPart[]): void {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}
