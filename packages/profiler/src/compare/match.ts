import { groupBy } from "@premain/phase";

export interface Change<Item> {
  readonly change: "added" | "removed" | "changed";
  readonly before?: Item;
  readonly after?: Item;
}

export interface Matcher<Item> {
  /** What stays the same from build to build. */
  identity(item: Item): unknown[];
  /** What a change shows in. */
  state(item: Item): unknown[];
}

/** Addresses, offsets and UUIDs differ between builds of the same code. */
export function withoutAddresses(text: string): string {
  return text.replace(/\b0x[\da-f]+|<[\dA-F-]{36}>|(?<= \+ )\d+/g, "");
}

/** Among items of one identity, such as a stripped image's constructors, equal ones pair off first, and the rest in order. */
export function changesBetween<Item>(
  before: readonly Item[],
  after: readonly Item[],
  { identity, state }: Matcher<Item>,
): Change<Item>[] {
  const partners = new Map<Item, Item>();
  const pairOff = (
    olds: readonly Item[],
    news: readonly Item[],
    keyOf: (item: Item) => unknown[],
  ): [Item[], Item[]] => {
    const waiting = groupBy(olds.toReversed(), (item) => JSON.stringify(keyOf(item)));
    const unpaired = news.filter((item) => {
      const partner = waiting.get(JSON.stringify(keyOf(item)))?.pop();
      if (partner) partners.set(item, partner);
      return !partner;
    });
    const left = new Set([...waiting.values()].flat());
    return [olds.filter((item) => left.has(item)), unpaired];
  };
  const [olds, news] = pairOff(before, after, (item) => [identity(item), state(item)]);
  const [removed] = pairOff(olds, news, identity);
  return [
    ...news.map(
      (item): Change<Item> => ({
        change: partners.has(item) ? "changed" : "added",
        before: partners.get(item),
        after: item,
      }),
    ),
    ...removed.map((item): Change<Item> => ({ change: "removed", before: item })),
  ];
}
