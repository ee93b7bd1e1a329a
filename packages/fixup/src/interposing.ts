import type { MachO } from "@premain/macho-parser";
import { type Definition, type ImageFixups, type Interposition, pointerAt } from "@premain/phase";

/** The (replacement, original) pairs in a library's `__interpose` sections. */
export function readInterposing(file: MachO, fixups: ImageFixups): Interposition[] {
  const definitionAt = (offset: number): Definition | undefined => {
    const pointer = pointerAt(fixups, offset);
    return pointer && pointer.image >= 0
      ? { image: pointer.image, offset: pointer.offset, symbol: pointer.symbol }
      : undefined;
  };
  const found: Interposition[] = [];
  for (const section of file.sections) {
    if (section.type !== "interposing" && section.name !== "__interpose") continue;
    const start = section.address - file.preferredAddress;
    const { length } = file.contents(section);
    for (let at = start; at + 2 * file.pointerSize <= start + length; at += 2 * file.pointerSize) {
      const replacement = definitionAt(at);
      const original = definitionAt(at + file.pointerSize);
      if (replacement && original) found.push({ by: fixups.image, original, replacement });
    }
  }
  return found;
}

/** What `client` gets in place of a definition. Interposers chain, the last outermost, and each sees the one before. */
export function interposed<T extends Definition>(
  interposing: readonly Interposition[],
  definition: T,
  client: number,
): T | Definition {
  const chain = interposing.filter(({ original }) =>
    original.symbol === undefined
      ? original.image === definition.image && original.offset === definition.offset
      : original.symbol === definition.symbol && definition.offset === 0,
  );
  const own = chain.findIndex(({ by }) => by === client);
  return chain[(own < 0 ? chain.length : own) - 1]?.replacement ?? definition;
}
