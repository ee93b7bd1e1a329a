import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  type HostFunction,
  hostFunction,
  none,
  ptr,
} from "@premain/phase/guest";
import { unlockMutex } from "../../threads/mutex.ts";
import { CxxClass, deleteObject } from "../abi/classes.ts";
import { rethrowPointer } from "../abi/exception-header.ts";
import { exceptionRuntime } from "../abi/exceptions.ts";
import { libcxxStd, resultAddress, returningThis } from "../abi/mangling.ts";
import { allocate } from "../abi/new.ts";
import { throwMade } from "../abi/standard-exceptions.ts";
import { FutureError, makeFutureError } from "./errors.ts";
import { addShared, isShared, ON_ZERO_SHARED, releaseShared, sharedCount } from "./memory.ts";
import { awaitInMonitor, initializeMonitor, locked, notifyMonitor, UNIQUE_LOCK } from "./mutex.ts";

/** The fields of `__assoc_sub_state`, the state that a promise and its futures share. */
const EXCEPTION = 16;
const MONITOR = 24;
const FLAGS = 136;
const STATE_SIZE = 144;
const Flag = { hasValue: 1, hasFuture: 2, ready: 4, deferred: 8 } as const;
const EXECUTE = "__execute()";

function* fail(guest: Guest, error: number): GuestTask<never> {
  return yield* throwMade(guest, yield* makeFutureError(guest, error));
}

function has({ memory }: Guest, state: Address, flag: number): boolean {
  return (memory.u32(state + FLAGS) & flag) !== 0;
}

function toggle({ memory }: Guest, state: Address, flags: number): void {
  memory.setU32(state + FLAGS, memory.u32(state + FLAGS) ^ flags);
}

function isSatisfied(guest: Guest, state: Address): boolean {
  return has(guest, state, Flag.hasValue) || guest.memory.pointer(state + EXCEPTION) !== 0;
}

/** With an exception object, or with no value for 0. */
function satisfy(guest: Guest, state: Address, exception: Address): GuestTask {
  function* store(): GuestTask {
    if (isSatisfied(guest, state)) yield* fail(guest, FutureError.alreadySatisfied);
    guest.memory.setPointer(state + EXCEPTION, exceptionRuntime(guest).retain(exception));
    toggle(guest, state, Flag.ready | (exception === 0 ? Flag.hasValue : 0));
    notifyMonitor(guest, state + MONITOR);
  }
  return locked(guest, state + MONITOR, "std::promise", store());
}

/** With the mutex held. Gives `true` if the caller must now run a deferred function. */
function* awaitResult(guest: Guest, state: Address): GuestTask<boolean> {
  const isDeferred = !has(guest, state, Flag.ready) && has(guest, state, Flag.deferred);
  if (isDeferred) toggle(guest, state, Flag.deferred);
  else
    yield* awaitInMonitor(guest, state + MONITOR, "std::future::wait", () => has(guest, state, Flag.ready));
  return isDeferred;
}

function* wait(guest: Guest, state: Address): GuestTask {
  if (yield* locked(guest, state + MONITOR, "std::future::wait", awaitResult(guest, state)))
    yield* sharedState.call(guest, state, EXECUTE, [], none);
}

function* get(guest: Guest, state: Address): GuestTask {
  yield* wait(guest, state);
  if (guest.memory.pointer(state + EXCEPTION) !== 0) yield* rethrowPointer(guest, state + EXCEPTION);
}

const sharedState: CxxClass = new CxxClass(libcxxStd.nested("__assoc_sub_state"), {
  base: sharedCount,
  virtuals: [EXECUTE],
  destroy: (guest, self) => exceptionRuntime(guest).release(guest.memory.pointer(self + EXCEPTION)),
  members: {
    [ON_ZERO_SHARED]: hostFunction([ptr], none, deleteObject),
    [EXECUTE]: hostFunction([], none, (guest) => fail(guest, FutureError.noState)),
    "set_value()": hostFunction([ptr], none, (guest, self) => satisfy(guest, self, 0)),
    "set_exception(St13exception_ptr)": hostFunction([ptr, ptr], none, (guest, self, pointer) =>
      satisfy(guest, self, guest.memory.pointer(pointer)),
    ),
    "wait()": hostFunction([ptr], none, wait),
    "copy()": hostFunction([ptr], none, get),
    [`__sub_wait(${UNIQUE_LOCK})`]: hostFunction([ptr, ptr], none, function* (guest, self, uniqueLock) {
      if (!(yield* awaitResult(guest, self))) return;
      unlockMutex(guest, self + MONITOR);
      guest.memory.setU8(uniqueLock + 8, 0);
      yield* sharedState.call(guest, self, EXECUTE, [], none);
    }),
  },
});

function* attachFuture(guest: Guest, future: Address, state: Address): GuestTask {
  function* attach(): GuestTask {
    if (has(guest, state, Flag.hasFuture)) yield* fail(guest, FutureError.alreadyRetrieved);
    toggle(guest, state, Flag.hasFuture);
  }
  yield* locked(guest, state + MONITOR, "std::promise::get_future", attach());
  addShared(guest, state);
  guest.memory.setPointer(future, state);
}

function* release(guest: Guest, holder: Address): GuestTask {
  const state = guest.memory.pointer(holder);
  guest.memory.setPointer(holder, 0);
  if (state !== 0) yield* releaseShared(guest, state);
}

function promiseMember(body: (guest: Guest, state: Address, argument: Address) => GuestTask): HostFunction {
  return hostFunction([ptr, ptr], none, (guest, self, argument) => {
    const state = guest.memory.pointer(self);
    return state === 0 ? fail(guest, FutureError.noState) : body(guest, state, argument);
  });
}

/** `<future>`: the shared state, and the classes for `void`. The rest is inline. */
export const futureHeader: Exports = {
  ...sharedState.exports,
  ...libcxxStd.nested("future", "v").define({
    "constructor(PNS_17__assoc_sub_stateE)": returningThis([ptr], attachFuture),
    "destructor()": returningThis([], release),
    "get()": hostFunction([ptr], none, (guest, self) =>
      exceptionRuntime(guest).tryFinally(get(guest, guest.memory.pointer(self)), () => release(guest, self)),
    ),
  }),
  ...libcxxStd.nested("shared_future", "v").define({
    "destructor()": returningThis([], release),
    "operator=(RKS1_)": returningThis([ptr], function* (guest, self, other) {
      const state = guest.memory.pointer(other);
      if (state !== 0) addShared(guest, state);
      yield* release(guest, self);
      guest.memory.setPointer(self, state);
    }),
  }),
  ...libcxxStd.nested("promise", "v").define({
    "constructor()": returningThis([], function* (guest, self) {
      const state = yield* allocate(guest, STATE_SIZE);
      guest.memory.fill(state, 0, STATE_SIZE);
      initializeMonitor(guest, sharedState.install(guest, state) + MONITOR);
      guest.memory.setPointer(self, state);
    }),
    "destructor()": returningThis([], function* (guest, self) {
      const state = guest.memory.pointer(self);
      if (state !== 0 && !isSatisfied(guest, state) && isShared(guest, state))
        yield* satisfy(guest, state, yield* makeFutureError(guest, FutureError.brokenPromise));
      yield* release(guest, self);
    }),
    "get_future()": promiseMember((guest, state) => attachFuture(guest, resultAddress(guest), state)),
    "set_value()": promiseMember((guest, state) => satisfy(guest, state, 0)),
    "set_exception(St13exception_ptr)": promiseMember((guest, state, pointer) =>
      satisfy(guest, state, guest.memory.pointer(pointer)),
    ),
  }),
};
