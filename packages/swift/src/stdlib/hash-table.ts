// The storage of a `Dictionary` or a `Set`: a header, a bit for each bucket, the keys, and the values. Compiled code
// probes it inline, linearly from the bucket that the key's hash gives.
import {
  type Address,
  abort,
  alignUp,
  type Guest,
  type GuestTask,
  guestState,
  sizeT,
} from "@premain/phase/guest";
import { limited } from "../abi/convention.ts";
import type { Type } from "../abi/layout.ts";
import type { TypedValue } from "../metadata/existentials.ts";
import { type SystemType, systemType } from "../metadata/system-types.ts";
import { layoutOf, strideOf } from "../metadata/type-layout.ts";
import { destroyValue, moveValue } from "../metadata/values.ts";
import { allocateObject } from "../objects/allocation.ts";
import { initializeObject } from "../objects/references.ts";
import { equalValues, rawHash } from "./hashable.ts";
import { hashingParameters } from "./hasher.ts";

/** A pointer to each column follows: the keys, and in a dictionary the values. Then come the bits. */
const Field = { count: 16, capacity: 24, scale: 32, age: 36, seed: 40, columns: 48 } as const;
const LOAD_FACTOR = 3 / 4;

const bucketCount = (count: number): number => limited(count, 2 ** 28, "buckets in a Swift hash table");

function* deinit(guest: Guest, storage: Address, types: readonly Type[]): GuestTask {
  const table = new HashTable(guest, storage, types);
  // Code that has moved the entries out clears the count, and may leave the bits.
  if (table.count === 0) return;
  for (const row of table.rows()) for (const { type, value } of row) yield* destroyValue(guest, type, value);
}

/** By the number of columns, less one. */
export const storageClasses: readonly SystemType[] = [
  { mangled: "s11_SetStorageC", parameters: 1, instanceSize: Field.columns + 8, deinit },
  { mangled: "s18_DictionaryStorageC", parameters: 2, instanceSize: Field.columns + 16, deinit },
];

/** The shared storage of every empty set, and of every empty dictionary. */
export const emptyTables: (guest: Guest) => readonly Address[] = guestState((guest) =>
  ["s19__EmptySetSingletonC", "s26__EmptyDictionarySingletonC"].map((mangled, extraColumns) => {
    const bits = Field.columns + 8 * (extraColumns + 1);
    const storage = initializeObject(
      guest,
      guest.heap.allocate(bits + 8),
      systemType(guest, { mangled }),
      "immortal",
    );
    for (let column = Field.columns; column < bits; column += 8) guest.memory.setPointer(storage + column, 1);
    guest.memory.setU64(storage + bits, BigInt.asUintN(64, ~1n));
    return storage;
  }),
);

export class HashTable {
  readonly storage: Address;
  /** The key's, and in a dictionary the value's. */
  readonly types: readonly Type[];
  readonly #guest: Guest;

  constructor(guest: Guest, storage: Address, types: readonly Type[]) {
    this.#guest = guest;
    this.storage = storage;
    this.types = types;
  }

  /** Empty, with at least one bucket that will stay so. */
  static withCapacity(guest: Guest, types: readonly Type[], capacity: number): HashTable {
    const buckets = Math.max(Math.ceil(capacity / LOAD_FACTOR), capacity + 1, 2);
    return HashTable.#withScale(guest, types, Math.ceil(Math.log2(buckets)));
  }

  /** Empty, and such that each entry of the original belongs in the same bucket. */
  static like(guest: Guest, types: readonly Type[], original: Address): HashTable {
    const { memory } = guest;
    const table = HashTable.#withScale(guest, types, memory.u8(original + Field.scale));
    memory.copy(table.storage + Field.age, original + Field.age, Field.columns - Field.age);
    return table;
  }

  static #withScale(guest: Guest, types: readonly Type[], scale: number): HashTable {
    const { memory } = guest;
    const buckets = bucketCount(2 ** scale);
    const bits = Field.columns + 8 * types.length;
    const bitsEnd = bits + 8 * Math.ceil(buckets / 64);
    let size = bitsEnd;
    const columns = types.map((type) => {
      const layout = layoutOf(guest, type);
      const start = alignUp(size, layout.alignment);
      size = start + buckets * strideOf(layout);
      return start;
    });
    const storage = allocateObject(
      guest,
      systemType(guest, storageClasses[types.length - 1], ...types),
      size,
    );
    memory.fill(storage + Field.count, 0, bitsEnd - Field.count);
    memory.store(sizeT, storage + Field.capacity, Math.floor(buckets * LOAD_FACTOR));
    memory.setU8(storage + Field.scale, scale);
    // Any number will do that tells an index into this storage from one into another.
    memory.setU32(storage + Field.age, storage % 2 ** 32);
    memory.setPointer(storage + Field.seed, hashingParameters(guest).isDeterministic ? scale : storage);
    for (const [index, start] of columns.entries())
      memory.setPointer(storage + Field.columns + 8 * index, storage + start);
    // The bits past the last bucket are set, so that no search for a hole ends there.
    if (buckets < 64) memory.setU64(storage + bits, BigInt.asUintN(64, -1n << BigInt(buckets)));
    return new HashTable(guest, storage, types);
  }

  get count(): number {
    return this.#guest.memory.load(sizeT, this.storage + Field.count);
  }

  get capacity(): number {
    return this.#guest.memory.load(sizeT, this.storage + Field.capacity);
  }

  get #buckets(): Buckets {
    const mask = 2 ** this.#guest.memory.u8(this.storage + Field.scale) - 1;
    return new Buckets(this.#guest, this.storage + Field.columns + 8 * this.types.length, mask);
  }

  row(bucket: number): TypedValue[] {
    const guest = this.#guest;
    return this.types.map((type, column) => ({
      type,
      value:
        guest.memory.pointer(this.storage + Field.columns + 8 * column) +
        bucket * strideOf(layoutOf(guest, type)),
    }));
  }

  *occupied(): Generator<number> {
    const buckets = this.#buckets;
    for (
      let bucket = buckets.occupiedAfter(-1);
      bucket <= buckets.mask;
      bucket = buckets.occupiedAfter(bucket)
    )
      yield bucket;
  }

  *rows(): Generator<TypedValue[]> {
    for (const bucket of this.occupied()) yield this.row(bucket);
  }

  /** Where the search for a key starts. */
  *#idealBucket(key: Address): GuestTask<number> {
    const hash = yield* rawHash(
      this.#guest,
      this.types[0],
      key,
      this.#guest.memory.u64(this.storage + Field.seed),
    );
    return Number(hash & BigInt(this.#buckets.mask));
  }

  /** The key's bucket, or else the hole where it belongs. */
  *find(key: Address): GuestTask<{ bucket: number; found: boolean }> {
    const guest = this.#guest;
    const buckets = this.#buckets;
    for (const bucket of buckets.from(yield* this.#idealBucket(key), 1)) {
      if (!buckets.has(bucket)) return { bucket, found: false };
      if (yield* equalValues(guest, this.types[0], this.row(bucket)[0].value, key))
        return { bucket, found: true };
    }
    return noHole();
  }

  /** Counts a row that the caller has initialized. */
  occupy(bucket: number): void {
    this.#buckets.flip(bucket);
    this.#guest.memory.store(sizeT, this.storage + Field.count, this.count + 1);
  }

  /** Forgets a row that the caller has emptied. Later rows move back, so that no search ends at the new hole too soon. */
  *vacate(bucket: number): GuestTask {
    const guest = this.#guest;
    const buckets = this.#buckets;
    const { mask } = buckets;
    let hole = bucket;
    for (const next of buckets.from(bucket + 1, 1)) {
      if (!buckets.has(next)) break;
      const row = this.row(next);
      if (((next - (yield* this.#idealBucket(row[0].value))) & mask) < ((next - hole) & mask)) continue;
      for (const [column, { type, value }] of this.row(hole).entries())
        yield* moveValue(guest, type, value, row[column].value);
      hole = next;
    }
    buckets.flip(hole);
    guest.memory.store(sizeT, this.storage + Field.count, this.count - 1);
    guest.memory.setU32(this.storage + Field.age, guest.memory.i32(this.storage + Field.age) + 1);
  }
}

function noHole(): never {
  return abort("A Swift hash table has no holes");
}

/** `_HashTable`: which buckets are occupied. */
export class Buckets {
  readonly mask: number;
  readonly #guest: Guest;
  readonly #bits: Address;

  constructor(guest: Guest, bits: Address, mask: number) {
    this.#guest = guest;
    this.#bits = bits;
    this.mask = bucketCount(mask + 1) - 1;
  }

  has(bucket: number): boolean {
    return ((this.#guest.memory.u8(this.#bits + Math.floor(bucket / 8)) >> (bucket % 8)) & 1) === 1;
  }

  flip(bucket: number): void {
    const byte = this.#bits + Math.floor(bucket / 8);
    this.#guest.memory.setU8(byte, this.#guest.memory.u8(byte) ^ (1 << (bucket % 8)));
  }

  /** Once round the table. */
  *from(start: number, step: 1 | -1): Generator<number> {
    for (let taken = 0; taken <= this.mask; taken++) yield (start + taken * step) & this.mask;
  }

  hole(start: number, step: 1 | -1): number {
    for (const bucket of this.from(start, step)) if (!this.has(bucket)) return bucket;
    return noHole();
  }

  /** The end is one past the last bucket. */
  occupiedAfter(bucket: number): number {
    let next = bucket + 1;
    while (next <= this.mask && !this.has(next)) next++;
    return next;
  }
}
