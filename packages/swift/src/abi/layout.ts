// The 64-bit layouts of type metadata, with Objective-C interoperation. Offsets are from the address point.
import type { Address, Guest } from "@premain/phase/guest";

/** The address of a type's metadata. */
export type Type = Address;

export const Kind = {
  class: 0,
  struct: 0x200,
  enum: 0x201,
  optional: 0x202,
  foreignClass: 0x203,
  opaque: 0x300,
  tuple: 0x301,
  function: 0x302,
  existential: 0x303,
  metatype: 0x304,
  objcClassWrapper: 0x305,
  existentialMetatype: 0x306,
  genericBox: 0x500,
} as const;

/** Anything larger is a class's `isa`. */
const LAST_KIND = 0x7ff;

/** A layout string, a heap object's destructor and the value witness table lie before the address point. */
export const PREFIX_SIZE = 24;
export const Prefix = { destroy: -16, witnesses: -8 } as const;

export const ValueField = { descriptor: 8, arguments: 16 } as const;

export const ClassField = {
  superclass: 8,
  cache: 16,
  data: 32,
  flags: 40,
  instanceSize: 48,
  alignMask: 52,
  classSize: 56,
  addressPoint: 60,
  descriptor: 64,
  ivarDestroyer: 72,
  members: 80,
} as const;

/** In the low bits of `data`. The bit below it marks a Swift class that may run on an older system. */
export const SWIFT_CLASS_BIT = 2;
export const USES_SWIFT_REFERENCE_COUNTS = 2;
export const OBJECT_HEADER_SIZE = 16;

/** The instance type of a metatype, or the class of a wrapper. */
export const INNER_TYPE = 8;

export function kindOf({ memory }: Guest, type: Type): number {
  const word = memory.pointer(type);
  return word > LAST_KIND ? Kind.class : word;
}

export function isMetatype(kind: number): boolean {
  return kind === Kind.metatype || kind === Kind.existentialMetatype;
}

export function isSwiftClass({ memory }: Guest, cls: Address): boolean {
  return (memory.u8(cls + ClassField.data) & 3) !== 0;
}

/** Whether the type's values are references to objects of one class and its subclasses. */
export function isClassType(guest: Guest, type: Type): boolean {
  const kind = kindOf(guest, type);
  return kind === Kind.class || kind === Kind.objcClassWrapper || kind === Kind.foreignClass;
}

/** The Objective-C class object of a class type, or 0. */
export function classObjectOf(guest: Guest, type: Type): Address {
  const kind = kindOf(guest, type);
  if (kind === Kind.objcClassWrapper) return guest.memory.pointer(type + INNER_TYPE);
  return kind === Kind.class ? type : 0;
}

/** 0 for a type that is not nominal, and for a class that Swift did not define. */
export function descriptorOf(guest: Guest, type: Type): Address {
  const kind = kindOf(guest, type);
  if (kind === Kind.class)
    return isSwiftClass(guest, type) ? guest.memory.pointer(type + ClassField.descriptor) : 0;
  return kind <= Kind.foreignClass ? guest.memory.pointer(type + ValueField.descriptor) : 0;
}
