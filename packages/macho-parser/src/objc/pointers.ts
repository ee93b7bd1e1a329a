import { countAtMost } from "../binary/search.ts";
import { BindKind, SpecialOrdinal } from "../fixups/types.ts";
import type { MachO } from "../macho.ts";

/** A number is an offset from this image's base, `Foreign` is something outside it, and `undefined` is null. */
export type Pointer<Foreign> = number | Foreign | undefined;

/** Says what the pointer stored at an offset from the image base holds once it is fixed up. */
export type PointerSource<Foreign> = (offset: number) => Pointer<Foreign>;

/** What a file alone can say of a pointer into another image. */
export interface ImportedPointer {
  readonly symbol: string;
  readonly ordinal: number;
  readonly weakImport: boolean;
}

/** Pointers as the image's own fixups give them. A symbol that the image looks up and also defines is its own. */
export function filePointers(image: MachO): PointerSource<ImportedPointer> {
  const { rebases, binds, imports } = image.fixups;
  const rebaseRow = rowFinder(rebases.offset);
  const bindRows = new Map<number, number>();
  for (let row = 0; row < binds.count; row++) {
    if (binds.kind[row] !== BindKind.weak) bindRows.set(binds.offset[row], row);
  }
  return (offset) => {
    const bind = bindRows.get(offset);
    if (bind === undefined) return rebases.target[rebaseRow(offset)];
    const index = binds.importIndex[bind];
    const ordinal = imports.ordinal[index];
    const own =
      ordinal <= SpecialOrdinal.self
        ? image.exports.findBytes(image.bytes, imports.nameOffset[index])
        : undefined;
    if (own?.kind === "regular") return own.offset + binds.addend[bind];
    return { symbol: imports.name(index), ordinal, weakImport: imports.weakImport[index] === 1 };
  };
}

/** Finds the row of an offset, or -1. Linkers store rebases in order, so sorting them is cheap. */
function rowFinder(offsets: Uint32Array): (offset: number) => number {
  const rows = Array.from(offsets.keys()).sort((first, second) => offsets[first] - offsets[second]);
  return (offset) => {
    const row = rows[countAtMost(offsets, rows, offset - 1)];
    return offsets[row] === offset ? row : -1;
  };
}
