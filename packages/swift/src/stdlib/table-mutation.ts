// What changes a `Dictionary` in place. Code that is compiled for size calls these where it would otherwise inline them.
import {
  type Address,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  long,
  named,
  none,
  ptr,
} from "@premain/phase/guest";
import { swiftFunction } from "../abi/convention.ts";
import type { Type } from "../abi/layout.ts";
import { argumentsOf } from "../metadata/system-types.ts";
import { assignValue, copyValue, destroyValue, moveValue, payloadCase } from "../metadata/values.ts";
import { isUnique, reference, release } from "../objects/references.ts";
import { HashTable } from "./hash-table.ts";

export function tableAt(guest: Guest, value: Address, type: Type): HashTable {
  return new HashTable(guest, guest.memory.load(reference, value), argumentsOf(guest, type));
}

function* replace(guest: Guest, self: Address, old: HashTable, table: HashTable): GuestTask {
  guest.memory.setPointer(self, table.storage);
  yield* release(guest, old.storage);
}

/** Gives the table storage of its own, with room for `capacity`. It says whether entries may have changed buckets. */
function* ensureUnique(
  guest: Guest,
  self: Address,
  type: Type,
  unique: boolean,
  capacity: number,
): GuestTask<boolean> {
  const old = tableAt(guest, self, type);
  const grows = capacity > old.capacity;
  if (unique && !grows) return false;
  const table = grows
    ? HashTable.withCapacity(guest, old.types, capacity)
    : HashTable.like(guest, old.types, old.storage);
  for (const bucket of old.occupied()) {
    const row = old.row(bucket);
    const to = grows ? (yield* table.find(row[0].value)).bucket : bucket;
    for (const [column, { type, value }] of table.row(to).entries())
      yield* copyValue(guest, type, value, row[column].value);
    table.occupy(to);
  }
  yield* replace(guest, self, old, table);
  return grows;
}

/** The subscript's setter. It consumes the key and the optional value. */
function* setValue(guest: Guest, self: Address, optional: Address, key: Address, type: Type): GuestTask {
  const before = tableAt(guest, self, type);
  const [keyType, valueType] = before.types;
  const isNil = (yield* payloadCase(guest, valueType, optional, 1)) !== 0;
  const { found } = yield* before.find(key);
  if (isNil && !found) return yield* destroyValue(guest, keyType, key);
  yield* ensureUnique(guest, self, type, isUnique(guest, before.storage), before.count + Number(!found));
  const table = tableAt(guest, self, type);
  const { bucket } = yield* table.find(key);
  const [storedKey, storedValue] = table.row(bucket);
  if (!found) {
    yield* moveValue(guest, keyType, storedKey.value, key);
    yield* moveValue(guest, valueType, storedValue.value, optional);
    return table.occupy(bucket);
  }
  if (isNil) {
    for (const { type, value } of [storedKey, storedValue]) yield* destroyValue(guest, type, value);
    yield* table.vacate(bucket);
  } else yield* assignValue(guest, valueType, storedValue.value, optional, moveValue);
  yield* destroyValue(guest, keyType, key);
}

export const mutationFunctions: Exports = {
  $sSDyq_Sgxcis: swiftFunction([ptr, ptr, ptr], none, (guest, { self }, ...args) =>
    setValue(guest, self, ...args),
  ),
  ...named(
    "$ss17_NativeDictionaryV12ensureUnique02isD08capacityS2b_SitF $ss10_NativeSetV12ensureUnique02isD08capacityS2b_SitF",
    swiftFunction([bool, long, ptr], bool, (guest, { self }, unique, capacity, type) =>
      ensureUnique(guest, self, type, unique, capacity),
    ),
  ),
  // With two indirect results, their addresses come first among the arguments.
  $ss17_NativeDictionaryV15uncheckedRemove2at8isUniquex3key_q_5valuets10_HashTableV6BucketV_SbtF:
    swiftFunction(
      [ptr, ptr, long, bool, ptr],
      none,
      function* (guest, { self }, key, value, bucket, unique, type) {
        yield* ensureUnique(guest, self, type, unique, 0);
        const table = tableAt(guest, self, type);
        for (const [column, stored] of table.row(bucket).entries())
          yield* moveValue(guest, stored.type, [key, value][column], stored.value);
        yield* table.vacate(bucket);
      },
    ),
  ...named(
    "$ss17_NativeDictionaryV9removeAll8isUniqueySb_tF $ss10_NativeSetV9removeAll8isUniqueySb_tF",
    swiftFunction([bool, ptr], none, (guest, { self }, _unique, type) => {
      const old = tableAt(guest, self, type);
      return replace(guest, self, old, HashTable.withCapacity(guest, old.types, old.capacity));
    }),
  ),
};
