// The data in a value witness table: how large a type's values are, and what may be done with their bytes.
import { type Address, alignUp, type Guest, sizeT } from "@premain/phase/guest";
import { Prefix, type Type } from "../abi/layout.ts";

export const Witness = {
  copyBuffer: 0,
  destroy: 8,
  copy: 16,
  assignCopy: 24,
  move: 32,
  assignMove: 40,
  readSinglePayloadCase: 48,
  writeSinglePayloadCase: 56,
  layout: 64,
  readCase: 88,
  projectCase: 96,
  writeCase: 104,
  end: 112,
} as const;

const Flag = {
  notPlain: 0x1_0000,
  notInline: 0x2_0000,
  notMovable: 0x10_0000,
  enum: 0x20_0000,
  incomplete: 0x40_0000,
} as const;

/** The room for a value in an existential. */
export const BUFFER_SIZE = 24;

export interface Layout {
  readonly size: number;
  readonly alignment: number;
  /** Its bytes can be copied and forgotten. */
  readonly isPlain: boolean;
  /** Its bytes can be moved. */
  readonly isMovable: boolean;
  readonly inhabitantCount: number;
}

export function strideOf({ size, alignment }: Layout): number {
  return Math.max(1, alignUp(size, alignment));
}

export function isInline({ size, alignment, isMovable }: Layout): boolean {
  return isMovable && size <= BUFFER_SIZE && alignment <= 8;
}

/** Reads a `TypeLayout`, which is the data of a value witness table. */
export function readLayout({ memory }: Guest, address: Address): Layout {
  const flags = memory.u32(address + 16);
  return {
    size: memory.load(sizeT, address),
    alignment: (flags & 0xff) + 1,
    isPlain: !(flags & Flag.notPlain),
    isMovable: !(flags & Flag.notMovable),
    inhabitantCount: memory.u32(address + 20),
  };
}

export function writeLayout({ memory }: Guest, address: Address, layout: Layout, isEnum = false): void {
  const flags =
    (layout.isPlain ? 0 : Flag.notPlain) |
    (isInline(layout) ? 0 : Flag.notInline) |
    (layout.isMovable ? 0 : Flag.notMovable) |
    (isEnum ? Flag.enum : 0);
  memory.store(sizeT, address, layout.size);
  memory.store(sizeT, address + 8, strideOf(layout));
  memory.setU32(address + 16, flags | (layout.alignment - 1));
  memory.setU32(address + 20, layout.inhabitantCount);
}

export function witnessTableOf({ memory }: Guest, type: Type): Address {
  return memory.pointer(type + Prefix.witnesses);
}

export function hasLayout(guest: Guest, type: Type): boolean {
  const table = witnessTableOf(guest, type);
  return table !== 0 && !(guest.memory.u32(table + Witness.layout + 16) & Flag.incomplete);
}

export function layoutOf(guest: Guest, type: Type): Layout {
  return readLayout(guest, witnessTableOf(guest, type) + Witness.layout);
}

/** Puts fields one after another, as in a struct, a tuple or an instance. */
export function layOutFields(fields: readonly Layout[], start = 0): Layout & { offsets: number[] } {
  let size = start;
  const offsets = fields.map((field) => {
    const offset = alignUp(size, field.alignment);
    size = offset + field.size;
    return offset;
  });
  return {
    offsets,
    size,
    alignment: fields.reduce((most, { alignment }) => Math.max(most, alignment), 1),
    isPlain: fields.every(({ isPlain }) => isPlain),
    isMovable: fields.every(({ isMovable }) => isMovable),
    inhabitantCount: fields.reduce((most, { inhabitantCount }) => Math.max(most, inhabitantCount), 0),
  };
}
