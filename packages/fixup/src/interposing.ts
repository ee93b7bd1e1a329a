import type { MachO } from "@premain/macho-parser";
import {
  type Definition,
  type ImageFixups,
  type Interposition,
  type PlannedImage,
  pointerAt,
  targetName,
} from "@premain/phase";

/** The (replacement, original) pairs in a library's `__interpose` sections. */
export function readInterposing(
  file: MachO,
  fixups: ImageFixups,
  images: readonly PlannedImage[],
): Interposition[] {
  const definitionAt = (offset: number): Definition | undefined => {
    const pointer = pointerAt(fixups, offset);
    if (!pointer || pointer.image < 0) return undefined;
    return {
      image: pointer.image,
      offset: pointer.offset,
      symbol: images[pointer.image].file ? undefined : pointer.symbol,
    };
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

/** Points every target for which `redirect` gives a definition at that definition. */
export function redirectTargets(
  fixups: ImageFixups,
  redirect: (name: string, target: Definition) => Definition | undefined,
): ImageFixups {
  const targetImage = fixups.targetImage.slice();
  const targetOffset = fixups.targetOffset.slice();
  const encoder = new TextEncoder();
  const nameEnds = new Uint32Array(targetImage.length);
  let length = 0;
  const names = Array.from(targetImage, (image, target) => {
    const name = targetName(fixups, target);
    const to = redirect(name, { image, offset: targetOffset[target] });
    if (to) {
      targetImage[target] = to.image;
      targetOffset[target] = to.offset;
    }
    const bytes = encoder.encode(to?.symbol ?? name);
    length += bytes.length;
    nameEnds[target] = length;
    return bytes;
  });
  const joined = new Uint8Array(length);
  for (const [target, bytes] of names.entries()) joined.set(bytes, nameEnds[target] - bytes.length);
  return { ...fixups, targetImage, targetOffset, names: joined, nameEnds };
}
