export const wordsOf = (query: string) => query.toLowerCase().split(/\s+/).filter(Boolean);

/** The items whose text holds every word of the query, in any case. */
export function matching<T>(items: T[], query: string, text: (item: T) => string): T[] {
  const words = wordsOf(query);
  if (words.length === 0) return items;
  return items.filter((item) => {
    const held = text(item).toLowerCase();
    return words.every((word) => held.includes(word));
  });
}
