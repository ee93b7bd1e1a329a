import type { Section } from "../commands/segment.ts";
import type { MachO } from "../macho.ts";

export const INDIRECT_LOCAL = 0x8000_0000;
export const INDIRECT_ABSOLUTE = 0x4000_0000;

/** A stub or a symbol pointer, and the symbol that it stands for. */
export interface IndirectSymbol {
  readonly section: Section;
  /** Unslid. */
  readonly address: number;
  /** An index into `MachO.symbols`, unless it has `INDIRECT_LOCAL` or `INDIRECT_ABSOLUTE` set. */
  readonly symbolIndex: number;
}

export function* indirectSymbols(image: MachO): Generator<IndirectSymbol> {
  const { offset, count } = image.commands("dysymtab").at(0)?.indirectSymbols ?? { offset: 0, count: 0 };
  const table = image.view.slice(offset, count * 4, "the indirect symbol table");
  let unclaimed = count;
  for (const section of count === 0 ? [] : image.sections) {
    const size = entrySize(section, image.pointerSize);
    if (size === 0) continue;
    const entries = Math.floor(section.size / size);
    unclaimed -= entries;
    if (unclaimed < 0) throw table.malformed(`sections claim more than its ${count} entries`);
    for (let index = 0; index < entries; index++) {
      yield {
        section,
        address: section.address + index * size,
        symbolIndex: table.u32((section.reserved1 + index) * 4),
      };
    }
  }
}

function entrySize({ type, reserved2 }: Section, pointerSize: number): number {
  if (type === "symbol-stubs") return reserved2;
  return type.endsWith("symbol-pointers") || type === "thread-local-variable-pointers" ? pointerSize : 0;
}
