import {
  type Address,
  blocks,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  type HostFunction,
  hostFunction,
  id,
  none,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { clearDeallocating, dispose } from "../runtime/objects.ts";
import {
  callerAddress,
  claimResult,
  offerResult,
  popPool,
  pushPool,
  rootAutorelease,
  startAutorelease,
} from "../runtime/pools.ts";
import {
  finished,
  isDeallocating,
  release,
  releaseWasLast,
  retain,
  rootRelease,
  rootRetain,
  rootRetainCount,
  rootTryRetain,
  startRelease,
  startRetain,
  storeStrong,
} from "../runtime/references.ts";
import { forgetWeak, loadWeakRetained, registerWeak, storeWeak, type WeakStore } from "../runtime/weak.ts";

/** The linker may use x16 and x17 on the way, and x18 is the platform's. */
const ARGUMENT_REGISTERS = Array.from({ length: 29 }, (_, index) => index).filter(
  (index) => index < 16 || index > 18,
);

/** `objc_retain_x19` and the like, which take their argument where it already is. */
const registerVariants: Exports = Object.fromEntries(
  ARGUMENT_REGISTERS.flatMap((index) => [
    [
      `objc_retain_x${index}`,
      hostFunction([], id, (guest) => startRetain(guest, guest.registers.x(index, id))),
    ],
    [
      `objc_release_x${index}`,
      hostFunction([], none, (guest) => startRelease(guest, guest.registers.x(index, id))),
    ],
  ]),
);

const retainResult = hostFunction([id], id, (guest, object) =>
  claimResult(guest, object) ? object : startRetain(guest, object),
);

const unchanged = hostFunction([id], id, (_, object) => object);

const weakStore = (how: WeakStore): HostFunction =>
  hostFunction([ptr, id], id, (guest, location, object) => storeWeak(guest, location, object, how));

export function* loadWeak(guest: Guest, location: Address): GuestTask<Address> {
  return yield* finished(startAutorelease(guest, yield* loadWeakRetained(guest, location)));
}

/** The entry points that clang's "Objective-C Automatic Reference Counting" lists, and libobjc's additions. */
export const arcFunctions: Exports = {
  ...registerVariants,
  objc_retain: hostFunction([id], id, startRetain),
  objc_release: hostFunction([id], none, startRelease),
  objc_autorelease: hostFunction([id], id, startAutorelease),
  objc_retainAutorelease: hostFunction([id], id, function* (guest, object) {
    return yield* finished(startAutorelease(guest, yield* retain(guest, object)));
  }),
  objc_retainBlock: hostFunction([id], id, (guest, block) => blocks(guest).copy(block)),
  objc_retainedObject: unchanged,
  objc_unretainedObject: unchanged,
  objc_unretainedPointer: unchanged,
  objc_storeStrong: hostFunction([ptr, id], none, storeStrong),

  objc_autoreleaseReturnValue: hostFunction([id], id, (guest, object) =>
    offerResult(guest, object, callerAddress(guest)),
  ),
  objc_retainAutoreleaseReturnValue: hostFunction([id], id, function* (guest, object) {
    const returnAddress = callerAddress(guest);
    return yield* finished(offerResult(guest, yield* retain(guest, object), returnAddress));
  }),
  objc_retainAutoreleasedReturnValue: retainResult,
  objc_claimAutoreleasedReturnValue: retainResult,
  objc_unsafeClaimAutoreleasedReturnValue: hostFunction([id], id, function* (guest, object) {
    if (claimResult(guest, object)) yield* release(guest, object);
    return object;
  }),

  objc_autoreleasePoolPush: hostFunction([], ptr, pushPool),
  objc_autoreleasePoolPop: hostFunction([ptr], none, popPool),

  objc_initWeak: weakStore({ replaces: false, orNil: false }),
  objc_initWeakOrNil: weakStore({ replaces: false, orNil: true }),
  objc_storeWeak: weakStore({ replaces: true, orNil: false }),
  objc_storeWeakOrNil: weakStore({ replaces: true, orNil: true }),
  objc_loadWeak: hostFunction([ptr], id, loadWeak),
  objc_loadWeakRetained: hostFunction([ptr], id, loadWeakRetained),
  objc_destroyWeak: hostFunction([ptr], none, forgetWeak),
  objc_copyWeak: hostFunction([ptr, ptr], none, function* (guest, to, from) {
    const object = yield* loadWeakRetained(guest, from);
    registerWeak(guest, to, object);
    yield* release(guest, object);
  }),
  objc_moveWeak: hostFunction([ptr, ptr], none, (guest, to, from) => {
    forgetWeak(guest, from);
    registerWeak(guest, to, guest.memory.pointer(from));
    guest.memory.setPointer(from, 0);
  }),

  // For a root class of the program's own.
  _objc_rootRetain: hostFunction([id], id, rootRetain),
  _objc_rootRelease: hostFunction([id], none, rootRelease),
  _objc_rootReleaseWasZero: hostFunction([id], bool, releaseWasLast),
  _objc_rootAutorelease: hostFunction([id], id, rootAutorelease),
  _objc_rootRetainCount: hostFunction([id], sizeT, rootRetainCount),
  _objc_rootTryRetain: hostFunction([id], bool, rootTryRetain),
  _objc_rootIsDeallocating: hostFunction([id], bool, isDeallocating),
  _objc_rootDealloc: hostFunction([id], none, dispose),
  objc_clear_deallocating: hostFunction([id], none, clearDeallocating),
};
