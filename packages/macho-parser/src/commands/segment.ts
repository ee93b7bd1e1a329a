import type { ByteView } from "../binary/byte-view.ts";

/** Bits of a segment's protections. */
export const Protection = { READ: 1, WRITE: 2, EXECUTE: 4 } as const;

/** Bits of `Segment.flags`. */
export const SegmentFlag = {
  HIGHVM: 1,
  FVMLIB: 2,
  NORELOC: 4,
  PROTECTED_VERSION_1: 8,
  READ_ONLY: 0x10,
} as const;

/** Indexed by the low byte of a section's flags: the `S_*` names of <mach-o/loader.h>. */
const SECTION_TYPES = [
  "regular",
  "zerofill",
  "cstring-literals",
  "4byte-literals",
  "8byte-literals",
  "literal-pointers",
  "non-lazy-symbol-pointers",
  "lazy-symbol-pointers",
  "symbol-stubs",
  "mod-init-func-pointers",
  "mod-term-func-pointers",
  "coalesced",
  "gb-zerofill",
  "interposing",
  "16byte-literals",
  "dtrace-dof",
  "lazy-dylib-symbol-pointers",
  "thread-local-regular",
  "thread-local-zerofill",
  "thread-local-variables",
  "thread-local-variable-pointers",
  "thread-local-init-function-pointers",
  "init-func-offsets",
] as const;

export type SectionType = (typeof SECTION_TYPES)[number] | "unknown";

export interface Section {
  readonly name: string;
  readonly segmentName: string;
  /** Unslid. Subtract `MachO.preferredAddress` for an offset from the image base. */
  readonly address: number;
  readonly size: number;
  readonly fileOffset: number;
  /** As a power of two. */
  readonly alignment: number;
  readonly relocationsOffset: number;
  readonly relocationCount: number;
  readonly type: SectionType;
  /** The type and the `S_ATTR_*` bits. */
  readonly flags: number;
  /** For symbol pointers and stubs, the first index in the indirect symbol table. */
  readonly reserved1: number;
  /** For stubs, the size of one. */
  readonly reserved2: number;
}

export interface Segment {
  readonly name: string;
  /** Unslid. An address in the top half of a 64-bit space, such as a kernel's, is negative. */
  readonly address: number;
  readonly size: number;
  readonly fileOffset: number;
  readonly fileSize: number;
  readonly maxProtection: number;
  readonly initialProtection: number;
  readonly flags: number;
  readonly sections: readonly Section[];
}

export function isZeroFill(section: Section): boolean {
  return section.type.endsWith("zerofill");
}

/** `segment_command` and `segment_command_64` differ only in the width of four fields. */
export function readSegment(command: ByteView, wide: boolean): Segment {
  const word = wide ? 8 : 4;
  const tail = 24 + 4 * word;
  const sectionSize = wide ? 80 : 68;
  const sectionCount = command.u32(tail + 8);
  command.require(tail + 16, sectionCount * sectionSize, `the table of ${sectionCount} sections`);
  const size = (at: number): number => (wide ? command.size64(at) : command.u32(at));
  return {
    name: command.fixedString(8, 16),
    address: wide ? command.i64(24) : command.u32(24),
    size: size(24 + word),
    fileOffset: size(24 + 2 * word),
    fileSize: size(24 + 3 * word),
    maxProtection: command.u32(tail),
    initialProtection: command.u32(tail + 4),
    flags: command.u32(tail + 12),
    sections: Array.from({ length: sectionCount }, (_, index) =>
      readSection(command, tail + 16 + index * sectionSize, wide),
    ),
  };
}

function readSection(command: ByteView, start: number, wide: boolean): Section {
  const tail = start + (wide ? 48 : 40);
  const flags = command.u32(tail + 16);
  return {
    name: command.fixedString(start, 16),
    segmentName: command.fixedString(start + 16, 16),
    address: wide ? command.i64(start + 32) : command.u32(start + 32),
    size: wide ? command.size64(start + 40) : command.u32(start + 36),
    fileOffset: command.u32(tail),
    alignment: command.u32(tail + 4),
    relocationsOffset: command.u32(tail + 8),
    relocationCount: command.u32(tail + 12),
    type: SECTION_TYPES[flags & 0xff] ?? "unknown",
    flags,
    reserved1: command.u32(tail + 20),
    reserved2: command.u32(tail + 24),
  };
}
