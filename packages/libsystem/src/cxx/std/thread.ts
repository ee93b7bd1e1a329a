import {
  type Address,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  int,
  int64,
  limitReached,
  long,
  none,
  ptr,
  sizeT,
  uint,
} from "@premain/phase/guest";
import { Errno } from "../../errno.ts";
import { allocateValue } from "../../storage.ts";
import { staticBuffer } from "../../text.ts";
import { createKey } from "../../threads/keys.ts";
import { detachThread, joinThread } from "../../threads/pthread.ts";
import { giving, waitUntil } from "../../threads/waiting.ts";
import { deallocate } from "../abi/allocation.ts";
import { exceptionRuntime } from "../abi/exceptions.ts";
import { libcxxStd, type Members, nothingToDo, returningThis } from "../abi/mangling.ts";
import { callSystem } from "./calls.ts";
import { throwSystemError } from "./errors.ts";

const SC_NPROCESSORS_ONLN = 58;

/** A `std::thread` is a `pthread_t`, and null once it is joined or detached. */
function* letGo(guest: Guest, self: Address, how: "join" | "detach"): GuestTask {
  const handle = guest.memory.pointer(self);
  let errno: number = Errno.EINVAL;
  if (handle !== 0)
    errno =
      how === "join" ? yield* joinThread(guest, handle, 0, "std::thread::join") : detachThread(guest, handle);
  if (errno !== 0) yield* throwSystemError(guest, errno, `thread::${how} failed`);
  guest.memory.setPointer(self, 0);
}

/** Holds the key under which inline code stores each thread's `__thread_struct`, for deletion at its end. */
const threadData = guestState((guest) => {
  const destructor = guest.addFunction(
    "std::__thread_struct::~__thread_struct",
    hostFunction([ptr], none, deallocate),
  );
  const key = createKey(guest, destructor) ?? limitReached("All pthread keys are taken");
  return { address: allocateValue(guest, sizeT, key) };
});

/** Counts notifications, for all atomics of other sizes than the kernel can wait on. */
const sharedContention = staticBuffer(8);

/** `watched` gives the word whose change ends a wait. */
function atomicWaits(parameter: string, watched: (guest: Guest, atomic: Address) => Address): Members {
  const notify = hostFunction([ptr], none, (guest, atomic) => {
    const word = watched(guest, atomic);
    if (word !== atomic) guest.memory.setU64(word, guest.memory.u64(word) + 1n);
    guest.threads.wake(word);
  });
  return {
    [`__cxx_atomic_notify_one(${parameter})`]: notify,
    [`__cxx_atomic_notify_all(${parameter})`]: notify,
    [`__libcpp_atomic_monitor(${parameter})`]: hostFunction([ptr], int64, (guest, atomic) =>
      guest.memory.load(int64, watched(guest, atomic)),
    ),
    [`__libcpp_atomic_wait(${parameter}x)`]: hostFunction([ptr, int64], none, (guest, atomic, old) => {
      const word = watched(guest, atomic);
      return giving(
        waitUntil(guest, word, "std::atomic::wait", () => guest.memory.load(int64, word) !== old),
        undefined,
      );
    }),
  };
}

const BARRIER = "PNS_24__barrier_algorithm_baseE";

/** A barrier's state is a pointer to the count that it expects, and the count that has arrived. */
const barrier: Members = {
  "__construct_barrier_algorithm_base(Rl)": hostFunction([ptr], ptr, ({ heap, memory }, expected) => {
    const state = heap.allocate(16);
    memory.setPointer(state, expected);
    return state;
  }),
  [`__arrive_barrier_algorithm_base(${BARRIER}h)`]: hostFunction([ptr], bool, ({ memory }, state) => {
    const arrived = memory.load(long, state + 8) + 1;
    const isLast = arrived >= memory.load(long, memory.pointer(state));
    memory.store(long, state + 8, isLast ? 0 : arrived);
    return isLast;
  }),
  [`__destroy_barrier_algorithm_base(${BARRIER})`]: hostFunction([ptr], none, ({ heap }, state) =>
    heap.free(state),
  ),
};

/** `<thread>`, `<barrier>`, and the waits of `<atomic>`. */
export const threadHeader: Exports = {
  ...libcxxStd.nested("thread").define({
    "join()": hostFunction([ptr], none, (guest, self) => letGo(guest, self, "join")),
    "detach()": hostFunction([ptr], none, (guest, self) => letGo(guest, self, "detach")),
    "destructor()": returningThis(
      [],
      (guest, self) => guest.memory.pointer(self) !== 0 && exceptionRuntime(guest).terminate(),
    ),
    "hardware_concurrency()": hostFunction([], uint, (guest) =>
      callSystem(guest, "sysconf", [int], uint, SC_NPROCESSORS_ONLN),
    ),
  }),
  ...libcxxStd
    .nested("__thread_struct")
    .define({ "constructor()": nothingToDo, "destructor()": nothingToDo }),
  ...libcxxStd.define({
    "__thread_local_data()": hostFunction([], ptr, (guest) => threadData(guest).address),
    ...atomicWaits("PVKv", sharedContention),
    ...atomicWaits(
      "PVKNS_17__cxx_atomic_implIxNS_22__cxx_atomic_base_implIxEEEE",
      (_guest, atomic) => atomic,
    ),
    ...barrier,
  }),
};
