// What the completion function of a struct, a tuple or an enum calls, once it knows its members' layouts.

import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  hostFunction,
  none,
  ptr,
  sizeT,
  uint,
} from "@premain/phase/guest";
import { pair, readWords } from "../abi/convention.ts";
import { EnumDescriptor } from "../abi/descriptors.ts";
import { descriptorOf, Prefix, type Type } from "../abi/layout.ts";
import { type Payload, readSinglePayloadCase, TagLayout, writeSinglePayloadCase } from "./enum-tags.ts";
import { systemInstance } from "./system-types.ts";
import {
  type Layout,
  layOutFields,
  layoutOf,
  readLayout,
  Witness,
  witnessTableOf,
  writeLayout,
} from "./type-layout.ts";
import { setWitness } from "./values.ts";

const TABLE_IS_MUTABLE = 0x100;

export function readLayouts(guest: Guest, list: Address, count: number): Layout[] {
  return readWords(guest, list, count).map((layout) => readLayout(guest, layout));
}

/** Gives the type a layout, in a table of its own: the instances of a generic type start by sharing one. */
function install(guest: Guest, type: Type, flags: number, layout: Layout, isEnum: boolean): Address {
  let table = witnessTableOf(guest, type);
  if (!(flags & TABLE_IS_MUTABLE)) {
    const shared = table;
    table = guest.heap.allocate(Witness.end);
    guest.memory.copy(table, shared, isEnum ? Witness.end : Witness.readCase);
    guest.memory.setPointer(type + Prefix.witnesses, table);
  }
  writeLayout(guest, table + Witness.layout, layout, isEnum);
  return table;
}

function writeOffsets(guest: Guest, to: Address, offsets: readonly number[]): void {
  for (const [index, offset] of offsets.entries()) guest.memory.setU32(to + 4 * index, offset);
}

function layOutTuple(guest: Guest, result: Address, elements: readonly Address[]): number[] {
  const layout = layOutFields(elements.map((element) => readLayout(guest, element)));
  writeLayout(guest, result, layout);
  return layout.offsets;
}

function payloadSizeField(guest: Guest, type: Type): Address {
  return type + 8 * guest.memory.u8(descriptorOf(guest, type) + EnumDescriptor.payloadSizeOffset);
}

function multiPayloadTags(guest: Guest, type: Type): TagLayout {
  const system = systemInstance(guest, type);
  if (system?.model.tags) return system.model.tags(guest, system.args);
  const { memory } = guest;
  const descriptor = descriptorOf(guest, type);
  return new TagLayout(
    memory.load(sizeT, payloadSizeField(guest, type)),
    memory.u32(descriptor + EnumDescriptor.payloadCases) & 0xff_ffff,
    memory.u32(descriptor + EnumDescriptor.emptyCases),
  );
}

function initializeMultiPayload(guest: Guest, type: Type, flags: number, count: number, list: Address): void {
  const payloads = readLayouts(guest, list, count);
  const payloadSize = payloads.reduce((most, { size }) => Math.max(most, size), 0);
  guest.memory.store(sizeT, payloadSizeField(guest, type), payloadSize);
  const tags = multiPayloadTags(guest, type);
  const asPayload = { size: payloadSize + tags.bytes, inhabitants: tags.spareTags(guest) };
  const layout = {
    ...layOutFields(payloads),
    size: asPayload.size,
    inhabitantCount: asPayload.inhabitants.count,
  };
  const table = install(guest, type, flags, layout, true);
  const read = hostFunction([ptr, uint], uint, (_, ...args) =>
    readSinglePayloadCase(guest, asPayload, ...args),
  );
  const write = hostFunction([ptr, uint, uint], none, (_, ...args) =>
    writeSinglePayloadCase(guest, asPayload, ...args),
  );
  setWitness(guest, table, Witness.readSinglePayloadCase, "getEnumTagSinglePayload", read);
  setWitness(guest, table, Witness.writeSinglePayloadCase, "storeEnumTagSinglePayload", write);
}

/** A payload whose extra inhabitants a function of the program's reads, or writes. */
function compiledPayload(guest: Guest, type: Type, accessor: Address): Payload {
  const { size, inhabitantCount: count } = layoutOf(guest, type);
  return {
    size,
    inhabitants: {
      count,
      read: (value): GuestTask<number> => guest.call(accessor, [ptr, uint, ptr], uint, value, count, type),
      write: (value, inhabitant) =>
        guest.call(accessor, [ptr, uint, uint, ptr], none, value, inhabitant, count, type),
    },
  };
}

export const valueLayoutFunctions: Exports = {
  swift_initStructMetadata: hostFunction(
    [ptr, uint, sizeT, ptr, ptr],
    none,
    (guest, type, flags, count, list, offsets) => {
      const layout = layOutFields(readLayouts(guest, list, count));
      writeOffsets(guest, offsets, layout.offsets);
      install(guest, type, flags, layout, false);
    },
  ),

  swift_getTupleTypeLayout: hostFunction([ptr, ptr, uint, ptr], none, (guest, result, to, flags, list) => {
    const offsets = layOutTuple(guest, result, readWords(guest, list, flags & 0xffff));
    if (to !== 0) writeOffsets(guest, to, offsets);
  }),
  swift_getTupleTypeLayout2: hostFunction(
    [ptr, ptr, ptr],
    sizeT,
    (guest, result, ...elements) => layOutTuple(guest, result, elements)[1],
  ),
  swift_getTupleTypeLayout3: hostFunction([ptr, ptr, ptr, ptr], pair, (guest, result, ...elements) => {
    const [, first, second] = layOutTuple(guest, result, elements);
    return { first, second };
  }),

  swift_initEnumMetadataSingleCase: hostFunction([ptr, uint, ptr], none, (guest, type, flags, payload) => {
    install(guest, type, flags, readLayout(guest, payload), true);
  }),
  swift_initEnumMetadataSinglePayload: hostFunction(
    [ptr, uint, ptr, uint],
    none,
    (guest, type, flags, layout, emptyCases) => {
      const payload = readLayout(guest, layout);
      const unused = payload.inhabitantCount - emptyCases;
      const size = payload.size + new TagLayout(payload.size, 1, -unused).bytes;
      install(guest, type, flags, { ...payload, size, inhabitantCount: Math.max(unused, 0) }, true);
    },
  ),
  swift_initEnumMetadataMultiPayload: hostFunction([ptr, uint, uint, ptr], none, initializeMultiPayload),

  swift_getEnumCaseMultiPayload: hostFunction([ptr, ptr], uint, (guest, value, type) =>
    multiPayloadTags(guest, type).readCase(guest, value),
  ),
  swift_storeEnumTagMultiPayload: hostFunction([ptr, ptr, uint], none, (guest, value, type, index) =>
    multiPayloadTags(guest, type).writeCase(guest, value, index),
  ),
  swift_getEnumTagSinglePayloadGeneric: hostFunction(
    [ptr, uint, ptr, ptr],
    uint,
    (guest, value, emptyCases, type, read) =>
      readSinglePayloadCase(guest, compiledPayload(guest, type, read), value, emptyCases),
  ),
  swift_storeEnumTagSinglePayloadGeneric: hostFunction(
    [ptr, uint, uint, ptr, ptr],
    none,
    (guest, value, index, emptyCases, type, write) =>
      writeSinglePayloadCase(guest, compiledPayload(guest, type, write), value, index, emptyCases),
  ),
};
