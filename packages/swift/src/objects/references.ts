// A native object's counts are in its second word, laid out as Swift lays them out.
import {
  type Address,
  abort,
  bool,
  type CType,
  type Exports,
  type Guest,
  type GuestTask,
  hex,
  hostFunction,
  hostSymbol,
  named,
  none,
  objcRuntime,
  ptr,
  sizeT,
  uint,
} from "@premain/phase/guest";
import { callSwift, limited } from "../abi/convention.ts";
import {
  ClassField,
  isSwiftClass,
  Kind,
  kindOf,
  Prefix,
  type Type,
  USES_SWIFT_REFERENCE_COUNTS,
} from "../abi/layout.ts";

/** Twice the unowned count. All the strong references together hold one unowned reference. */
const UNOWNED = 8;
/** Twice the strong references beyond the first, plus one once `deinit` has begun. */
const STRONG = 12;
const DEINITING = 1;
const IMMORTAL = 0x8000_0004;

/** A reference of any kind. One with the top bit set is not counted and reads as nil, and spare bits are dropped. */
export const reference: CType<Address> = {
  ...ptr,
  read: (view, offset) =>
    view.getInt8(offset + 7) < 0 ? 0 : ptr.read(view, offset) - (view.getUint8(offset) & 7),
};

export function initializeObject(
  { memory }: Guest,
  object: Address,
  type: Type,
  lifetime: "heap" | "stack" | "immortal",
): Address {
  memory.setPointer(object, type);
  // One more unowned reference keeps a stack object from being freed.
  memory.setU32(object + UNOWNED, { heap: 3, stack: 5, immortal: -1 }[lifetime]);
  memory.setU32(object + STRONG, lifetime === "immortal" ? IMMORTAL : 0);
  return object;
}

/** Whether Swift counts the object's references, and not Objective-C. */
export function isNative(guest: Guest, object: Address): boolean {
  const type = guest.memory.pointer(object);
  if (kindOf(guest, type) !== Kind.class) return true;
  return (
    isSwiftClass(guest, type) &&
    (guest.memory.u8(type + ClassField.flags) & USES_SWIFT_REFERENCE_COUNTS) !== 0
  );
}

function isImmortal({ memory }: Guest, object: Address): boolean {
  return memory.i32(object + STRONG) < 0;
}

export function isDeiniting({ memory }: Guest, object: Address): boolean {
  return (memory.u8(object + STRONG) & DEINITING) !== 0;
}

export function beginDeinit({ memory }: Guest, object: Address): void {
  memory.setU32(object + STRONG, DEINITING);
}

export function strongCount({ memory }: Guest, object: Address): number {
  return ((memory.u32(object + STRONG) & 0x7fff_ffff) >> 1) + 1;
}

export function isUnique(guest: Guest, object: Address): boolean {
  return object !== 0 && isNative(guest, object) && guest.memory.u32(object + STRONG) === 0;
}

function add(guest: Guest, object: Address, field: number, count: number): void {
  if (object !== 0 && !isImmortal(guest, object))
    guest.memory.setU32(object + field, guest.memory.u32(object + field) + 2 * count);
}

export function retainNative(guest: Guest, object: Address, count = 1): Address {
  add(guest, object, STRONG, count);
  return object;
}

/** It makes a task only when a destructor runs. */
export function releaseNative(guest: Guest, object: Address, count = 1): GuestTask | undefined {
  if (object === 0 || isImmortal(guest, object)) return undefined;
  if (strongCount(guest, object) > count) {
    add(guest, object, STRONG, -count);
    return undefined;
  }
  if (isDeiniting(guest, object))
    abort(`Swift object ${hex(object)} was released while it had no references`);
  beginDeinit(guest, object);
  const destructor = guest.memory.pointer(guest.memory.pointer(object) + Prefix.destroy);
  return callSwift(guest, destructor, { self: object }, [], none);
}

/** Takes nil, and objects of either kind. */
export function retain(guest: Guest, object: Address): Address {
  if (object === 0) return 0;
  return isNative(guest, object) ? retainNative(guest, object) : objcRuntime(guest).retain(object);
}

function startRelease(guest: Guest, object: Address): GuestTask | undefined {
  if (object === 0) return undefined;
  return isNative(guest, object) ? releaseNative(guest, object) : objcRuntime(guest).release(object);
}

export function* release(guest: Guest, object: Address): GuestTask {
  yield* startRelease(guest, object) ?? [];
}

export function retainUnowned(guest: Guest, object: Address, count = 1): void {
  add(guest, object, UNOWNED, count);
}

/** The last unowned reference frees the memory. */
export function releaseUnowned(guest: Guest, object: Address, count = 1): void {
  add(guest, object, UNOWNED, -count);
  if (object !== 0 && guest.memory.u32(object + UNOWNED) < 2) guest.heap.free(object);
}

export function abortDanglingUnowned(object: Address): never {
  return abort(
    `Fatal error: Attempted to read an unowned reference but object ${hex(object)} was already deallocated`,
  );
}

function checkUnowned(guest: Guest, object: Address): Address {
  return object !== 0 && isDeiniting(guest, object) ? abortDanglingUnowned(object) : object;
}

/** Most of these functions have a twin for code that uses one thread. */
function withNonatomic(functions: Exports): Exports {
  return Object.fromEntries(
    Object.entries(functions).flatMap(([name, body]) => [
      [name, body],
      [name.replace("swift_", "swift_nonatomic_"), body],
    ]),
  );
}

// A retain gives its argument back with every bit as it was, so these leave x0 alone.
export const referenceFunctions: Exports = withNonatomic({
  swift_retain: hostFunction([reference], none, (guest, object) => add(guest, object, STRONG, 1)),
  swift_retain_n: hostFunction([reference, uint], none, (guest, object, count) =>
    add(guest, object, STRONG, count),
  ),
  swift_release: hostFunction([reference], none, releaseNative),
  swift_release_n: hostFunction([reference, uint], none, releaseNative),
  ...named(
    "swift_bridgeObjectRetain swift_unknownObjectRetain swift_errorRetain",
    hostFunction([reference], none, (guest, object) => void retain(guest, object)),
  ),
  ...named(
    "swift_bridgeObjectRelease swift_unknownObjectRelease swift_errorRelease",
    hostFunction([reference], none, startRelease),
  ),
  ...named(
    "swift_bridgeObjectRetain_n swift_unknownObjectRetain_n",
    hostFunction([reference, uint], none, (guest, object, count) => {
      for (const _ of times(count)) retain(guest, object);
    }),
  ),
  ...named(
    "swift_bridgeObjectRelease_n swift_unknownObjectRelease_n",
    hostFunction([reference, uint], none, function* (guest, object, count) {
      for (const _ of times(count)) yield* release(guest, object);
    }),
  ),

  swift_unownedRetain: hostFunction([reference], none, retainUnowned),
  swift_unownedRetain_n: hostFunction([reference, uint], none, retainUnowned),
  swift_unownedRelease: hostFunction([reference], none, releaseUnowned),
  swift_unownedRelease_n: hostFunction([reference, uint], none, releaseUnowned),
  swift_unownedRetainStrong: hostFunction([reference], ptr, (guest, object) =>
    retainNative(guest, checkUnowned(guest, object)),
  ),
  swift_unownedRetainStrongAndRelease: hostFunction([reference], none, (guest, object) =>
    releaseUnowned(guest, retainNative(guest, checkUnowned(guest, object))),
  ),
});

function times(count: number): undefined[] {
  return Array.from({ length: limited(count, 2 ** 16, "references counted in one call") });
}

export const referenceQueries: Exports = {
  ...named(
    `swift_isUniquelyReferenced swift_isUniquelyReferenced_native swift_isUniquelyReferenced_nonNull
    swift_isUniquelyReferenced_nonNull_native swift_isUniquelyReferenced_bridgeObject
    swift_isUniquelyReferenced_nonNull_bridgeObject swift_isUniquelyReferencedNonObjC
    swift_isUniquelyReferencedNonObjC_nonNull swift_isUniquelyReferencedNonObjC_nonNull_bridgeObject`,
    hostFunction([reference], bool, isUnique),
  ),
  swift_isEscapingClosureAtFileLocation: hostFunction(
    [reference],
    bool,
    (guest, context) => context !== 0 && !isUnique(guest, context),
  ),
  // An absolute symbol, which is the counts of an object that the compiler has put in read-only memory.
  _swiftImmortalRefCount: hostSymbol(() => IMMORTAL * 2 ** 32),
  swift_retainCount: hostFunction([ptr], sizeT, strongCount),
  swift_isDeallocating: hostFunction(
    [reference],
    bool,
    (guest, object) => !!object && isDeiniting(guest, object),
  ),
  swift_setDeallocating: hostFunction([ptr], none, beginDeinit),
  swift_unownedCheck: hostFunction([reference], ptr, checkUnowned),
};
