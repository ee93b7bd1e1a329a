// The descriptors in `__swift5_proto`: each says that a type conforms to a protocol.
import { type Address, type Guest, guestState, objcRuntime } from "@premain/phase/guest";
import { entries } from "../abi/convention.ts";
import { declarationAt } from "../abi/demangle.ts";
import {
  indirectable,
  REQUIREMENT_SIZE,
  RecordIndex,
  type Requirement,
  readRequirements,
  relative,
} from "../abi/descriptors.ts";
import { classObjectOf, descriptorOf, type Type } from "../abi/layout.ts";
import { lineage } from "../metadata/classes.ts";
import { qualifiedName } from "../metadata/names.ts";
import { type Protocol, protocolAt } from "./protocols.ts";

const Field = { protocol: 0, type: 4, pattern: 8, flags: 12, end: 16 } as const;
const Flag = { retroactive: 0x40, resilientWitnesses: 0x1_0000, genericTable: 0x2_0000 } as const;
const TypeReference = { descriptor: 0, indirectDescriptor: 1, className: 2, indirectClass: 3 } as const;
const UNIQUE_DESCRIPTOR = 0x40;

export interface ConformanceRecord {
  readonly protocol: Protocol;
  /** The table itself, unless `generic` is there. */
  readonly pattern: Address;
  readonly conditions: readonly Requirement[];
  /** Pairs of a requirement and its witness, for a protocol whose layout the compiler could not rely on. */
  readonly witnesses: readonly Address[];
  /** The sizes of the table and of its private words, and a function that finishes it. */
  readonly generic?: Address;
}

export function readConformance(guest: Guest, descriptor: Address): ConformanceRecord {
  const { memory } = guest;
  const flags = memory.u32(descriptor + Field.flags);
  const start = descriptor + Field.end + (flags & Flag.retroactive ? 4 : 0);
  const conditions = readRequirements(guest, start, (flags >> 8) & 0xff);
  const header = start + conditions.length * REQUIREMENT_SIZE;
  const isResilient = (flags & Flag.resilientWitnesses) !== 0;
  const witnesses = isResilient ? entries(header + 4, memory.u32(header), 8) : [];
  return {
    protocol: protocolAt(guest, indirectable(guest, descriptor + Field.protocol)),
    pattern: relative(guest, descriptor + Field.pattern),
    conditions,
    witnesses,
    generic: flags & Flag.genericTable ? header + (isResilient ? 4 + 8 * witnesses.length : 0) : undefined,
  };
}

/** The system's descriptors go by name, and so do those of C types, of which each image has its own. */
function identity(guest: Guest, descriptor: Address): Address | string {
  if (descriptor === 0) return 0;
  const declaration = declarationAt(guest, descriptor);
  if (declaration.kind === "named") return declaration.name;
  return guest.memory.u8(descriptor) & UNIQUE_DESCRIPTOR ? descriptor : qualifiedName(guest, descriptor);
}

/** The type or the superclass of it that the conformance is declared on. */
export function conformingAncestor(guest: Guest, descriptor: Address, type: Type): Type | undefined {
  const { memory } = guest;
  const kind = (memory.u32(descriptor + Field.flags) >> 3) & 7;
  const field = relative(guest, descriptor + Field.type);
  const target = kind & 1 ? memory.pointer(field) : field;
  if (target === 0) return undefined;
  const ancestors = lineage(guest, type);
  if (kind <= TypeReference.indirectDescriptor) {
    const wanted = identity(guest, target);
    return ancestors.find((ancestor) => identity(guest, descriptorOf(guest, ancestor)) === wanted);
  }
  const cls = kind === TypeReference.className ? objcRuntime(guest).getClass(memory.cString(target)) : target;
  return ancestors.find((ancestor) => cls !== 0 && classObjectOf(guest, ancestor) === cls);
}

export const conformanceRecords: (guest: Guest) => RecordIndex<string> = guestState((guest) => {
  const keys = new Map<Address, string>([[0, ""]]);
  return new RecordIndex(guest, "__swift5_proto", (descriptor) => {
    const protocol = indirectable(guest, descriptor + Field.protocol);
    const key = keys.get(protocol) ?? protocolAt(guest, protocol).key;
    keys.set(protocol, key);
    return key;
  });
});
