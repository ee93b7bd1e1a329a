import {
  type Address,
  alignUp,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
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
    "__release_shared()": hostFunction([ptr], none, function* (guest, self) {
      if (yield* releaseShared(guest, self)) yield* releaseWeak(guest, self) ?? [];
    }),
    "lock()": hostFunction([ptr], ptr, (guest, self) => {
      if (count(guest, self + OWNERS, 0) === -1) return 0;
      addShared(guest, self);
      return self;
    }),
  },
});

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
export const memoryH: Exports = {
  ...sharedCount.exports,
  ...sharedWeakCount.exports,
  ...libcxxStd.define({
    "align(mmRPvRm)": hostFunction([sizeT, sizeT, ptr, ptr], ptr, align),
    "__do_nothing(Pv)": hostFunction([], none, () => {}),
  }),
  ...libcxxStd
    .nested("placeholders")
    .define(Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`_${index + 1}`, emptyObject]))),
};
