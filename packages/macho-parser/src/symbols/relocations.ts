import type { Section } from "../commands/segment.ts";
import type { Table } from "../commands/types.ts";
import type { MachO } from "../macho.ts";

/** `relocation_info` or `scattered_relocation_info` of <mach-o/reloc.h>. */
export interface Relocation {
  /** In an object file, an offset in the section. */
  readonly address: number;
  /** The CPU's own relocation type. */
  readonly type: number;
  /** In bytes. */
  readonly size: number;
  /** Whether the value counts from the program counter. */
  readonly relative: boolean;
  readonly external: boolean;
  readonly scattered: boolean;
  /** A symbol index if `external`, an address if `scattered`, and otherwise a section number. */
  readonly target: number;
}

/** The relocations that an object file leaves to the linker in one section. */
export function sectionRelocations(image: MachO, section: Section): Relocation[] {
  return [...readRelocations(image, { offset: section.relocationsOffset, count: section.relocationCount })];
}

export function* readRelocations(image: MachO, { offset, count }: Table): Generator<Relocation> {
  const table = image.view.slice(offset, count * 8, "the relocations");
  for (let entry = 0; entry < table.length; entry += 8) {
    const first = table.i32(entry);
    const second = table.u32(entry + 4);
    if (first < 0 && !image.header.is64Bit) {
      yield {
        address: first & 0xff_ffff,
        type: (first >>> 24) & 0xf,
        size: 1 << ((first >>> 28) & 3),
        relative: (first & 0x4000_0000) !== 0,
        external: false,
        scattered: true,
        target: second,
      };
      continue;
    }
    // These are C bit-fields, which a big-endian compiler lays out from the other end.
    const field = (start: number, width: number): number =>
      (second >>> (table.littleEndian ? start : 32 - start - width)) & ((1 << width) - 1);
    yield {
      address: first,
      type: field(28, 4),
      size: 1 << field(25, 2),
      relative: field(24, 1) === 1,
      external: field(27, 1) === 1,
      scattered: false,
      target: field(0, 24),
    };
  }
}
