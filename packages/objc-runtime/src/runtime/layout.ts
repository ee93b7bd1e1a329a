import {
  type Address,
  type Guest,
  type GuestMemory,
  limitReached,
  PAGE_SIZE,
  Protection,
} from "@premain/phase/guest";

// Field offsets in the 64-bit structures that the compiler emits and objc4 reads.

/** `objc_class`. The cache has objc4's outlined form: a bucket pointer, then a 32-bit mask. */
export const ClassField = { isa: 0, superclass: 8, buckets: 16, mask: 24, bits: 32, end: 40 } as const;

/** `class_ro_t`. */
export const ReadOnlyField = {
  flags: 0,
  instanceStart: 4,
  instanceSize: 8,
  ivarLayout: 16,
  name: 24,
  methods: 32,
  protocols: 40,
  ivars: 48,
  weakIvarLayout: 56,
  properties: 64,
  swiftInitializer: 72,
  end: 80,
} as const;

/** `class_rw_t`, which a realized class points to in place of its `class_ro_t`. */
export const ReadWriteField = { flags: 0, readOnly: 8, end: 32 } as const;

export const ClassFlag = {
  meta: 0x1,
  root: 0x2,
  swiftInitializer: 0x40,
  arc: 0x80,
  weakWithoutArc: 0x200,
  initialized: 0x2000_0000,
  realized: 0x8000_0000,
} as const;

/** In the low bits of `objc_class.bits`. */
export const STABLE_SWIFT_BIT = 2;

/** `category_t`. */
export const CategoryField = {
  name: 0,
  class: 8,
  instanceMethods: 16,
  classMethods: 24,
  protocols: 32,
  instanceProperties: 40,
  classProperties: 48,
} as const;

/** `protocol_t`. The four method lists are required instance and class, then optional instance and class. */
export const ProtocolField = {
  name: 8,
  protocols: 16,
  methodLists: 24,
  instanceProperties: 56,
  size: 64,
  extendedTypes: 72,
  classProperties: 88,
  end: 96,
} as const;

/** `method_t` with pointers. */
export const MethodField = { name: 0, types: 8, imp: 16 } as const;
/** `ivar_t`. `offset` points to the variable that code reads. */
export const IvarField = { offset: 0, name: 8, type: 16, alignment: 24, size: 28 } as const;
/** `property_t`. */
export const PropertyField = { name: 0, attributes: 8 } as const;

const RELATIVE_METHODS = 0x8000_0000;

const MOST_LIST_ENTRIES = 2 ** 20;

function arrayAddresses(start: Address, count: number, stride: number): Address[] {
  if (count > MOST_LIST_ENTRIES)
    limitReached(`an Objective-C list has more than ${MOST_LIST_ENTRIES} entries`);
  return Array.from({ length: count }, (_, index) => start + index * stride);
}

/** The addresses of the entries of a method, ivar or property list. Takes a null list. */
export function listEntries(memory: GuestMemory, list: Address): Address[] {
  return list === 0 ? [] : arrayAddresses(list + 8, memory.u32(list + 4), memory.u32(list) & 0xfffc);
}

export function pointersAt(memory: GuestMemory, address: Address, count: number): Address[] {
  return arrayAddresses(address, count, 8).map((field) => memory.pointer(field));
}

export function stringAt(memory: GuestMemory, field: Address): string {
  return memory.cString(memory.pointer(field));
}

export interface StoredMethod {
  /** Its `Method` value: the entry's address, with the low bit set in a relative list. */
  readonly handle: Address;
  readonly name: string;
  readonly types: Address;
  readonly imp: Address;
}

export function storedMethods(memory: GuestMemory, list: Address): StoredMethod[] {
  const relative = list !== 0 && (memory.u32(list) & RELATIVE_METHODS) !== 0;
  const follow = (field: Address): Address => {
    const distance = memory.i32(field);
    return distance === 0 ? 0 : field + distance;
  };
  return listEntries(memory, list).map((entry) =>
    relative
      ? // Here the name leads to a selector reference.
        {
          handle: entry + 1,
          name: stringAt(memory, follow(entry)),
          types: follow(entry + 4),
          imp: follow(entry + 8),
        }
      : {
          handle: entry,
          name: stringAt(memory, entry + MethodField.name),
          types: memory.pointer(entry + MethodField.types),
          imp: memory.pointer(entry + MethodField.imp),
        },
  );
}

/** dyld lets the runtime write to metadata in `__DATA_CONST`. The field must not cross a page. */
function whileWritable(memory: GuestMemory, field: Address, write: () => void): void {
  const protection = memory.protectionAt(field) ?? Protection.none;
  const locked = protection === Protection.read;
  const page = field - (field % PAGE_SIZE);
  if (locked) memory.protect(page, PAGE_SIZE, Protection.readWrite);
  try {
    write();
  } finally {
    if (locked) memory.protect(page, PAGE_SIZE, protection);
  }
}

export function patchPointer(memory: GuestMemory, field: Address, value: Address): void {
  whileWritable(memory, field, () => memory.setPointer(field, value));
}

export function patchU32(memory: GuestMemory, field: Address, value: number): void {
  whileWritable(memory, field, () => memory.setU32(field, value));
}

/** A new block on the heap that holds these pointers. */
export function allocatePointers({ heap, memory }: Guest, pointers: readonly Address[]): Address {
  const block = heap.allocate(pointers.length * 8);
  for (const [index, pointer] of pointers.entries()) memory.setPointer(block + index * 8, pointer);
  return block;
}
