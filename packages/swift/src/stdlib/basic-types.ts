// The standard library's small frozen types, whose methods compiled code has inlined, and the compiler's built-in ones.

import { type Exports, type Guest, hostSymbol } from "@premain/phase/guest";
import { Kind, Prefix, type Type } from "../abi/layout.ts";
import { anyObjectType, anyType } from "../metadata/existentials.ts";
import { tupleType } from "../metadata/structural.ts";
import { argumentsOf, type SystemType } from "../metadata/system-types.ts";
import {
  aggregate,
  oneOf,
  optional,
  plainBytes,
  plainPointer,
  strongReference,
  tagsOf,
} from "../metadata/value-models.ts";
import { createWitnessTable, payloadCase, type ValueModel } from "../metadata/values.ts";
import { hashingBy } from "./hashable.ts";
import { HASHER_SIZE } from "./hasher.ts";
import { describe } from "./printing.ts";

const optionalType: SystemType = {
  mangled: "Sq",
  kind: Kind.optional,
  parameters: 1,
  embedsArguments: true,
  values: (guest, [wrapped]) => optional(guest, wrapped),
  *describe(guest, value, self) {
    const [type] = argumentsOf(guest, self);
    const isNil = (yield* payloadCase(guest, type, value, 1)) !== 0;
    return isNil ? "nil" : `Optional(${yield* describe(guest, { type, value }, true)})`;
  },
};

/** Only null is invalid. */
const rawPointer = (guest: Guest): ValueModel => plainPointer(guest, 1, 1);
const addressHashing = hashingBy((guest, value) => guest.memory.bytes(value, 8));

function pointers(list: string, parameters: number): SystemType[] {
  return list
    .split(" ")
    .map((mangled) => ({ mangled, parameters, values: rawPointer, hashing: addressHashing }));
}

export const basicTypes: readonly SystemType[] = [
  optionalType,
  {
    mangled: "s6ResultO",
    kind: Kind.enum,
    parameters: 2,
    constraint: "Swift.Error",
    embedsArguments: true,
    values: oneOf,
    tags: tagsOf,
  },
  { mangled: "s6HasherV", values: () => plainBytes(HASHER_SIZE, 8) },
  { mangled: "s10ArraySliceV", parameters: 1, values: (guest) => strongReference(guest, 4) },
  { mangled: "s5NeverO", kind: Kind.enum, values: () => plainBytes(0) },
  ...pointers("SV Sv SO s13OpaquePointerV", 0),
  ...pointers("SP Sp SA", 1),
  ...["SW", "Sw"].map((mangled) => ({ mangled, values: () => plainBytes(16, 8) })),
  ...["SR", "Sr"].map((mangled) => ({ mangled, parameters: 1, values: () => plainBytes(16, 8) })),
  { mangled: "s9UnmanagedV", parameters: 1, values: (guest) => plainPointer(guest) },
  { mangled: "s7UnicodeO6ScalarV", values: () => plainBytes(4) },
  ...["Sn", "SN"].map(
    (mangled): SystemType => ({
      mangled,
      parameters: 1,
      constraint: "Swift.Comparable",
      embedsArguments: true,
      values: (guest, [bound]) => aggregate(guest, [bound, bound]),
    }),
  ),
];

const BUILT_IN_VALUES: Readonly<Record<string, (guest: Guest) => ValueModel>> = {
  ...Object.fromEntries(
    [8, 16, 32, 64, 128, 256, 512].map((bits) => [`Bi${bits}_`, () => plainBytes(bits / 8)]),
  ),
  Bo: strongReference,
  BO: strongReference,
  Bb: strongReference,
  Bp: rawPointer,
  yt: () => plainBytes(0),
  yyc: (guest) => strongReference(guest, 2, 8, 0),
};

/** The symbol of a type that has no name stands a word before the address point. */
const fullMetadata = (type: (guest: Guest) => Type): Exports[string] =>
  hostSymbol((guest) => type(guest) + Prefix.witnesses);

export const builtInSymbols: Exports = {
  ...Object.fromEntries(
    Object.entries(BUILT_IN_VALUES).map(([name, values]) => [
      `$s${name}WV`,
      hostSymbol((guest) => createWitnessTable(guest, values(guest))),
    ]),
  ),
  $sypN: fullMetadata(anyType),
  $syXlN: fullMetadata(anyObjectType),
  $sytN: fullMetadata((guest) => tupleType(guest, [])),
};
