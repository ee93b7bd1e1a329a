import {
  type Address,
  alignUp,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  hostVariable,
  long,
  none,
  ptr,
  sizeT,
  uint8,
} from "@premain/phase/guest";
import { CxxClass } from "../abi/classes.ts";
import { libcxxStd } from "../abi/mangling.ts";

export const ON_ZERO_SHARED = "__on_zero_shared()";
const GET_DELETER = "__get_deleter(RKSt9type_info) const";
const ON_ZERO_WEAK = "__on_zero_shared_weak()";

/** Each count is one less than the number of owners. */
const OWNERS = 8;
const WEAK_OWNERS = 16;

function count({ memory }: Guest, address: Address, change: number): number {
  const value = memory.load(long, address) + change;
  memory.store(long, address, value);
  return value;
}

export function addShared(guest: Guest, self: Address): void {
  count(guest, self + OWNERS, 1);
}

export function isShared(guest: Guest, self: Address): boolean {
  return count(guest, self + OWNERS, 0) > 0;
}

/** Says whether that was the last owner. */
export function* releaseShared(guest: Guest, self: Address): GuestTask<boolean> {
  if (count(guest, self + OWNERS, -1) !== -1) return false;
  yield* sharedCount.call(guest, self, ON_ZERO_SHARED, [], none);
  return true;
}

function releaseWeak(guest: Guest, self: Address): GuestTask | undefined {
  return count(guest, self + WEAK_OWNERS, -1) === -1
    ? sharedWeakCount.call(guest, self, ON_ZERO_WEAK, [], none)
    : undefined;
}

export const sharedCount: CxxClass = new CxxClass(libcxxStd.nested("__shared_count"), {
  virtuals: [ON_ZERO_SHARED],
  members: {
    "__add_shared()": hostFunction([ptr], none, addShared),
    "__release_shared()": hostFunction([ptr], bool, releaseShared),
  },
});

const sharedWeakCount: CxxClass = new CxxClass(libcxxStd.nested("__shared_weak_count"), {
  base: sharedCount,
  virtuals: [GET_DELETER, ON_ZERO_WEAK],
  members: {
    [GET_DELETER]: hostFunction([], ptr, () => 0),
    "__add_shared()": hostFunction([ptr], none, addShared),
    "__add_weak()": hostFunction([ptr], long, (guest, self) => count(guest, self + WEAK_OWNERS, 1)),
    "__release_weak()": hostFunction([ptr], none, releaseWeak),
    "__release_shared()": hostFunction([ptr], none, releaseStrong),
    "lock()": hostFunction([ptr], ptr, (guest, self) => {
      if (count(guest, self + OWNERS, 0) === -1) return 0;
      addShared(guest, self);
      return self;
    }),
  },
});

const disposers = guestState(() => new Map<Address, () => GuestTask>());

/** The control block of a `shared_ptr` that the library makes. Its object follows it. */
const CONTROL_SIZE = 32;
const libraryCount = new CxxClass(libcxxStd.nested("__library_count"), {
  base: sharedWeakCount,
  members: {
    [ON_ZERO_WEAK]: hostFunction([ptr], none, ({ heap }, self) => heap.free(self)),
    [ON_ZERO_SHARED]: hostFunction([ptr], none, (guest, self) => {
      const dispose = disposers(guest).get(self);
      disposers(guest).delete(self);
      return dispose?.();
    }),
  },
});

/** Constructs a `shared_ptr` to a new zeroed object, and gives the object. */
export function makeShared(
  guest: Guest,
  pointer: Address,
  size: number,
  dispose: (object: Address) => GuestTask,
): Address {
  const control = libraryCount.install(guest, guest.heap.allocate(CONTROL_SIZE + size));
  const object = control + CONTROL_SIZE;
  disposers(guest).set(control, () => dispose(object));
  guest.memory.setPointer(pointer, object);
  guest.memory.setPointer(pointer + 8, control);
  return object;
}

function* releaseStrong(guest: Guest, control: Address): GuestTask {
  if (yield* releaseShared(guest, control)) yield* releaseWeak(guest, control) ?? [];
}

/** `shared_ptr::reset`. */
export function* resetShared(guest: Guest, pointer: Address): GuestTask {
  const control = guest.memory.pointer(pointer + 8);
  guest.memory.fill(pointer, 0, 16);
  if (control !== 0) yield* releaseStrong(guest, control);
}

function align(
  { memory }: Guest,
  alignment: number,
  size: number,
  pointerAt: Address,
  spaceAt: Address,
): Address {
  const start = memory.pointer(pointerAt);
  const aligned = alignUp(start, alignment);
  const space = memory.load(sizeT, spaceAt) - (aligned - start);
  if (!(size <= space)) return 0;
  memory.setPointer(pointerAt, aligned);
  memory.store(sizeT, spaceAt, space);
  return aligned;
}

const emptyObject = hostVariable(uint8, () => 0);

/** `<memory>`, and the placeholders of `<functional>`. */
export const memoryHeader: Exports = {
  ...sharedCount.exports,
  ...sharedWeakCount.exports,
  ...libraryCount.exports,
  ...libcxxStd.define({
    "align(mmRPvRm)": hostFunction([sizeT, sizeT, ptr, ptr], ptr, align),
    "__do_nothing(Pv)": hostFunction([], none, () => {}),
  }),
  ...libcxxStd
    .nested("placeholders")
    .define(Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`_${index + 1}`, emptyObject]))),
};
