import { type Address, type Guest, guestState } from "@premain/phase/guest";
import { ClassField } from "./layout.ts";
import type { Method, RuntimeClass } from "./runtime-class.ts";

/** A bucket is an implementation and then a selector. A probe goes forward until it meets an empty one. */
export const BUCKET_SIZE = 16;
const FIRST_CAPACITY = 16;
/** Buckets past the mask, so that a probe need not wrap around. The last always stays empty. */
const SPARE_BUCKETS = 8;

interface MethodCache {
  buckets: Address;
  capacity: number;
  /** Implementations by selector. */
  readonly entries: Map<Address, Address>;
}

const state = guestState((guest) => ({
  empty: guest.heap.allocate(BUCKET_SIZE),
  tables: new WeakMap<RuntimeClass, MethodCache>(),
  /** The classes that have looked each selector up since their caches were last emptied. */
  askers: new Map<string, RuntimeClass[]>(),
}));

/** `_objc_empty_cache`. */
export function emptyCache(guest: Guest): Address {
  return state(guest).empty;
}

/** Keeps the result of a search for the host. It must come before {@link fillCache} for that selector. */
export function rememberSearch(
  guest: Guest,
  cls: RuntimeClass,
  name: string,
  method: Method | undefined,
): void {
  const { askers } = state(guest);
  cls.found ??= new Map();
  cls.found.set(name, method);
  const classes = askers.get(name);
  if (classes) classes.push(cls);
  else askers.set(name, [cls]);
}

/** Lets `objc_msgSend` find an implementation without the host. */
export function fillCache(guest: Guest, cls: RuntimeClass, selector: Address, imp: Address): void {
  const { tables } = state(guest);
  const cache = tables.get(cls) ?? { buckets: 0, capacity: 0, entries: new Map() };
  tables.set(cls, cache);
  cache.entries.set(selector, imp);
  if (cache.entries.size * 2 <= cache.capacity && insert(guest, cache, selector, imp)) return;
  // The old buckets are never freed: a thread may have been pre-empted in the middle of a probe.
  do {
    cache.capacity = Math.max(FIRST_CAPACITY, cache.capacity * 2);
    cache.buckets = guest.heap.allocate((cache.capacity + SPARE_BUCKETS) * BUCKET_SIZE);
  } while (![...cache.entries].every(([key, value]) => insert(guest, cache, key, value)));
  guest.memory.setPointer(cls.address + ClassField.buckets, cache.buckets);
  guest.memory.setU32(cls.address + ClassField.mask, cache.capacity - 1);
}

function insert(
  { memory }: Guest,
  { buckets, capacity }: MethodCache,
  selector: Address,
  imp: Address,
): boolean {
  for (let index = selector % capacity; index < capacity + SPARE_BUCKETS - 1; index++) {
    const bucket = buckets + index * BUCKET_SIZE;
    const occupant = memory.pointer(bucket + 8);
    if (occupant !== 0 && occupant !== selector) continue;
    memory.setPointer(bucket, imp);
    memory.setPointer(bucket + 8, selector);
    return true;
  }
  return false;
}

/** Forgets where a selector leads, in every class. */
export function flushSelector(guest: Guest, name: string): void {
  const { askers, tables } = state(guest);
  for (const cls of askers.get(name) ?? []) {
    cls.found?.delete(name);
    const cache = tables.get(cls);
    if (!cache?.entries.size) continue;
    cache.entries.clear();
    guest.memory.fill(cache.buckets, 0, (cache.capacity + SPARE_BUCKETS) * BUCKET_SIZE);
  }
  askers.delete(name);
}

export function flushAllCaches(guest: Guest): void {
  for (const name of state(guest).askers.keys()) flushSelector(guest, name);
}
