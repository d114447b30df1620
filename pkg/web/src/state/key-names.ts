// Names what a terminal sends as tmux names keys, so that the two can be compared.

const NAMED: Record<string, string> = {
  "\0": "C-Space",
  "\t": "Tab",
  "\r": "Enter",
  "\x1b": "Escape",
  "\x1b[Z": "BTab",
  " ": "Space",
  "\x7f": "BSpace",
};

/** By the letter that ends the sequence, or the number before its tilde. */
const SEQUENCES: Record<string, string> = {
  ...{ A: "Up", B: "Down", C: "Right", D: "Left", H: "Home", F: "End", 2: "IC", 3: "DC", 5: "PPage", 6: "NPage" },
  ...{ 1: "Home", 4: "End" },
  ...Object.fromEntries([..."PQRS", 15, 17, 18, 19, 20, 21, 23, 24].map((code, i) => [code, `F${i + 1}`])),
};

/** tmux has several names for what a terminal sends as one byte. */
const ALIASES: Record<string, string> = {
  "C-@": "C-Space",
  "C-i": "Tab",
  "C-m": "Enter",
  "C-[": "Escape",
  "C-/": "C-_",
};

/** Returns nothing for text that is not one key. */
export function keyName(sent: string): string | undefined {
  if (Object.hasOwn(NAMED, sent)) return NAMED[sent];
  if ([...sent].length === 1) {
    return sent < " " ? `C-${String.fromCharCode(sent.charCodeAt(0) + 64).toLowerCase()}` : sent;
  }
  if (!sent.startsWith("\x1b")) return undefined;
  const [, number, modifiers = "1", final] = sent.slice(1).match(/^[[O](\d*)(?:;(\d))?([A-Z~])$/) ?? [];
  if (!final) {
    const plain = sent.length <= 3 && keyName(sent.slice(1));
    return plain ? canonical(`M-${plain}`) : undefined;
  }
  const name = SEQUENCES[final === "~" ? `${number}` : final];
  const held = ["S-", "M-", "C-"].filter((_, bit) => (Number(modifiers) - 1) & (1 << bit));
  return name && canonical(held.join("") + name);
}

/** One spelling for each key: tmux's versions order the modifiers differently. */
export function canonical(name: string): string {
  const [, modifiers = "", key] = name.match(/^((?:[CMS]-)*)(.+)$/su) ?? [];
  const sorted = (modifiers.match(/.-/g) ?? []).sort().join("") + key;
  return ALIASES[sorted] ?? sorted;
}
