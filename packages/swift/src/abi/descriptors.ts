// Context descriptors: what the compiler records of each module, extension, protocol and nominal type.
import { type Address, alignUp, type Guest, loader, unmodelled } from "@premain/phase/guest";
import { entries, limited } from "./convention.ts";

export const ContextKind = {
  module: 0,
  extension: 1,
  anonymous: 2,
  protocol: 3,
  class: 16,
  struct: 17,
  enum: 18,
} as const;

export const ContextField = { parent: 4, name: 8, accessor: 12, fields: 16 } as const;
export const EnumDescriptor = { payloadCases: 20, payloadSizeOffset: 23, emptyCases: 24 } as const;
export const ClassDescriptor = {
  superclassName: 20,
  positiveWords: 28,
  immediateMembers: 32,
  fieldCount: 36,
  fieldOffsets: 40,
} as const;

const Flag = {
  generic: 0x80,
  importInfo: 1 << 18,
  resilientSuperclass: 1 << 29,
  overrides: 1 << 30,
  vtable: 1 << 31,
} as const;

const KEY_ARGUMENT = 0x80;
export const REQUIREMENT_SIZE = 12;
export const RequirementKind = { protocol: 0, sameType: 1, baseClass: 2, layout: 0x1f } as const;

/** Follows a 32-bit offset from its own address. */
export function relative({ memory }: Guest, field: Address): Address {
  const distance = memory.i32(field);
  return distance === 0 ? 0 : field + distance;
}

/** Follows an offset whose low bit says that it leads to a pointer. The next bit is left to the caller. */
export function indirectable({ memory }: Guest, field: Address): Address {
  const distance = memory.i32(field);
  if (distance === 0) return 0;
  const target = field + (distance & ~3);
  return distance & 1 ? memory.pointer(target) : target;
}

/**
 * The symbol that an address stands for, if it is the system's. Compiled code only passes the system's descriptors
 * along, so they have no contents here and go by their names.
 */
export function systemSymbolAt(guest: Guest, address: Address): string | undefined {
  return guest.hostSymbolAt(address)?.name.split(" ")[0];
}

export function contextKind({ memory }: Guest, descriptor: Address): number {
  return memory.u8(descriptor) & 0x1f;
}

/** The descriptor, then those that enclose it. */
export function enclosingContexts(guest: Guest, descriptor: Address): Address[] {
  const contexts: Address[] = [];
  for (let next = descriptor; next !== 0; next = indirectable(guest, next + ContextField.parent)) {
    limited(contexts.push(next), 256, "nested Swift contexts");
    if (systemSymbolAt(guest, next)) break;
  }
  return contexts;
}

/** With `forLinking`, the name in C of an imported type that Swift calls something else. */
export function ownName(guest: Guest, descriptor: Address, forLinking = false): string {
  const { memory } = guest;
  let text = relative(guest, descriptor + ContextField.name);
  const name = memory.cString(text);
  const isType = contextKind(guest, descriptor) >= ContextKind.class;
  if (!forLinking || !isType || !(memory.u32(descriptor) & Flag.importInfo)) return name;
  text += memory.cStringBytes(text).length + 1;
  const component = memory.cString(text);
  return component.startsWith("N") ? component.slice(1) : name;
}

export interface Requirement {
  readonly kind: number;
  /** A witness table is passed for it. */
  readonly isKey: boolean;
  /** The mangled name of the type that it constrains. */
  readonly subject: Address;
  /** The field that refers to a protocol or a mangled name. */
  readonly constraint: Address;
}

export function readRequirements(guest: Guest, start: Address, count: number): Requirement[] {
  return entries(start, count, REQUIREMENT_SIZE).map((entry) => ({
    kind: guest.memory.u8(entry) & 0x1f,
    isKey: (guest.memory.u8(entry) & KEY_ARGUMENT) !== 0,
    subject: relative(guest, entry + 4),
    constraint: entry + 8,
  }));
}

export interface GenericSignature {
  /** For each parameter, those of enclosing contexts included: whether an argument is passed for it. */
  readonly keys: readonly boolean[];
  readonly requirements: readonly Requirement[];
  /** Types, then witness tables. */
  readonly argumentCount: number;
  readonly end: Address;
}

/** Where the fields that every descriptor of the kind has end. */
function fixedEnd(guest: Guest, descriptor: Address): Address {
  const kind = contextKind(guest, descriptor);
  if (kind === ContextKind.class) return descriptor + 44;
  return descriptor + (kind > ContextKind.class ? 28 : kind === ContextKind.extension ? 12 : 8);
}

export function genericSignature(guest: Guest, descriptor: Address): GenericSignature | undefined {
  const { memory } = guest;
  if (!(memory.u8(descriptor) & Flag.generic)) return undefined;
  const header = fixedEnd(guest, descriptor) + (contextKind(guest, descriptor) >= ContextKind.class ? 8 : 0);
  if (memory.u16(header + 6) !== 0)
    unmodelled("a Swift type with parameter packs, value parameters or conditional copyability");
  const keys = [...memory.bytes(header + 8, memory.u16(header))].map((flags) => (flags & KEY_ARGUMENT) !== 0);
  const start = alignUp(header + 8 + keys.length, 4);
  const requirements = readRequirements(guest, start, memory.u16(header + 2));
  return {
    keys,
    requirements,
    argumentCount: memory.u16(header + 4),
    end: start + requirements.length * REQUIREMENT_SIZE,
  };
}

export function genericPattern(guest: Guest, descriptor: Address): Address {
  return relative(guest, fixedEnd(guest, descriptor) + 4);
}

/** The optional parts that follow a type's descriptor. */
export interface TrailingParts {
  /** A cache, the incomplete metadata, and the function that completes it. */
  readonly singleton?: Address;
  /** The function that completes an imported type. */
  readonly foreign?: Address;
  /** `offset` is in words. Each method is flags and an implementation. */
  readonly vtable?: { readonly offset: number; readonly methods: readonly Address[] };
  /** Each is a class, one of its methods and an implementation. */
  readonly overrides: readonly Address[];
}

export function trailingParts(guest: Guest, descriptor: Address): TrailingParts {
  const { memory } = guest;
  const flags = memory.u32(descriptor);
  const classFlags = contextKind(guest, descriptor) === ContextKind.class ? flags : 0;
  if (classFlags & Flag.resilientSuperclass)
    unmodelled(`the Swift class ${ownName(guest, descriptor)}, whose superclass is in a resilient library`);
  let next = genericSignature(guest, descriptor)?.end ?? fixedEnd(guest, descriptor);
  const take = (size: number): Address => {
    next += size;
    return next - size;
  };
  const list = (stride: number): Address[] => {
    const count = memory.u32(take(4));
    return entries(take(count * stride), count, stride);
  };
  const initialization = (flags >> 16) & 3;
  return {
    foreign: initialization === 2 ? take(4) : undefined,
    singleton: initialization === 1 ? take(12) : undefined,
    vtable: classFlags & Flag.vtable ? { offset: memory.u32(take(4)), methods: list(8) } : undefined,
    overrides: classFlags & Flag.overrides ? list(12) : [],
  };
}

/** The offset in a type's metadata of its generic arguments, which start a class's own members. */
export function argumentsOffset(guest: Guest, descriptor: Address): number {
  if (contextKind(guest, descriptor) !== ContextKind.class) return 16;
  const words = (field: number): number => guest.memory.u32(descriptor + field);
  return 8 * (words(ClassDescriptor.positiveWords) - words(ClassDescriptor.immediateMembers));
}

/** An index over the records of one `__swift5_…` section. It takes in images as they are loaded. */
export class RecordIndex<Key> {
  readonly #guest: Guest;
  readonly #section: string;
  readonly #keyOf: (record: Address) => Key;
  readonly #imagesRead = new Set<number>();
  readonly #records = new Map<Key, Address[]>();

  constructor(guest: Guest, section: string, keyOf: (record: Address) => Key) {
    this.#guest = guest;
    this.#section = section;
    this.#keyOf = keyOf;
  }

  get(key: Key): readonly Address[] {
    for (const image of loader(this.#guest).images) {
      if (!image.file || this.#imagesRead.has(image.index)) continue;
      this.#imagesRead.add(image.index);
      const { address = 0, size = 0 } = loader(this.#guest).section(image, this.#section) ?? {};
      for (const field of entries(address, Math.floor(size / 4), 4))
        this.#add(indirectable(this.#guest, field));
    }
    return this.#records.get(key) ?? [];
  }

  #add(record: Address): void {
    if (record === 0 || systemSymbolAt(this.#guest, record)) return;
    const key = this.#keyOf(record);
    const records = this.#records.get(key) ?? [];
    this.#records.set(key, records);
    records.push(record);
  }
}
