import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  type HostFunction,
  hostFunction,
  hostSymbol,
  int,
  long,
  none,
  ptr,
  sizeT,
  uint64,
} from "@premain/phase/guest";
import { once } from "../threads/once.ts";
import { isValidQos, QosClass } from "../threads/records.ts";
import { waitUntil } from "../threads/waiting.ts";
import { containing } from "../unwind/unwinder.ts";
import { settingsOf } from "./attributes.ts";
import { blockRuntime } from "./blocks.ts";
import { dispatchBug } from "./object.ts";
import { Queue } from "./queue.ts";
import { dispatchRuntime } from "./runtime.ts";
import { deadlineOf } from "./time.ts";
import { kept, withWork } from "./work.ts";
import { isBarrier } from "./work-item.ts";

const OVERCOMMIT = 2;
const QOS_BY_PRIORITY: ReadonlyMap<number, number> = new Map([
  [2, QosClass.userInitiated],
  [0, QosClass.default],
  [-2, QosClass.utility],
  [-32768, QosClass.background],
]);

function globalQueue(guest: Guest, identifier: number, flags: number): Address {
  const qos = QOS_BY_PRIORITY.get(identifier) ?? identifier;
  if ((flags !== 0 && flags !== OVERCOMMIT) || !isValidQos(qos, 0)) return 0;
  return dispatchRuntime(guest).global(qos, flags === OVERCOMMIT).address;
}

function createQueue(guest: Guest, label: Address, attributes: Address, target = 0): Address {
  const runtime = dispatchRuntime(guest);
  const settings = settingsOf(guest, attributes);
  const queue = new Queue(guest, { ...settings, label: label === 0 ? "" : guest.memory.cStringBytes(label) });
  queue.inactive = settings.inactive;
  queue.target = target === 0 ? runtime.global(settings.qos || undefined) : runtime.queueAt(target).retain();
  return queue.address;
}

function asynchronous(name: string, barrier: boolean): Exports {
  return withWork(name, [ptr], none, function* (guest, work, queue): GuestTask {
    const runtime = dispatchRuntime(guest);
    runtime.async(runtime.queueAt(queue), yield* kept(guest, work), barrier || isBarrier(guest, work));
  });
}

function synchronous(name: string, barrier: boolean): Exports {
  return withWork(name, [ptr], none, (guest, work, queue) => {
    const runtime = dispatchRuntime(guest);
    return runtime.sync(runtime.queueAt(queue), work, barrier || isBarrier(guest, work), name);
  });
}

/** The iterations run in order on the calling thread, as they do on a device whose other cores are busy. */
function apply(
  guest: Guest,
  count: number,
  queue: Address,
  iteration: (index: number) => GuestTask,
): GuestTask {
  const runtime = dispatchRuntime(guest);
  function* run(): GuestTask {
    for (let index = 0; index < count; index++) yield* iteration(index);
  }
  return count === 0 || queue === 0
    ? containing(guest, run())
    : runtime.sync(runtime.queueAt(queue), { run }, false, "dispatch_apply");
}

function assertion(expected: boolean, how: "any" | "exclusive", wording: string): HostFunction {
  return hostFunction([ptr], none, (guest, address) => {
    const runtime = dispatchRuntime(guest);
    const queue = runtime.queueAt(address);
    if (runtime.isOn(queue, how) !== expected)
      dispatchBug(`Assertion failed: Block was ${wording} on queue [${guest.memory.cString(queue.label)}]`);
  });
}

const assertOn = assertion(true, "any", "expected to execute");
const assertNotOn = assertion(false, "any", "not expected to execute");

function* dispatchMain(guest: Guest): GuestTask {
  const { threads } = guest;
  if (threads.current !== threads.main) dispatchBug("dispatch_main() must be called on the main thread");
  const runtime = dispatchRuntime(guest);
  for (;;) {
    yield* waitUntil(guest, runtime.mainChannel, "dispatch_main", () => runtime.mainHasWork);
    yield* runtime.drainMain();
  }
}

/** `<dispatch/queue.h>` and `<dispatch/once.h>`. */
export const queueHeader: Exports = {
  _dispatch_main_q: hostSymbol((guest) => dispatchRuntime(guest).mainQueue),
  dispatch_get_global_queue: hostFunction([long, sizeT], ptr, globalQueue),
  dispatch_get_current_queue: hostFunction([], ptr, (guest) => dispatchRuntime(guest).current.address),
  dispatch_queue_create: hostFunction([ptr, ptr], ptr, createQueue),
  dispatch_queue_create_with_target: hostFunction([ptr, ptr, ptr], ptr, createQueue),
  dispatch_queue_create_with_target$V2: hostFunction([ptr, ptr, ptr], ptr, createQueue),
  dispatch_queue_get_label: hostFunction([ptr], ptr, (guest, queue) => {
    const runtime = dispatchRuntime(guest);
    return (queue === 0 ? runtime.current : runtime.queueAt(queue)).label;
  }),
  dispatch_queue_get_qos_class: hostFunction([ptr, ptr], int, (guest, address, relative) => {
    const queue = dispatchRuntime(guest).queueAt(address);
    if (relative !== 0) guest.memory.setU32(relative, queue.relativePriority);
    return queue.qos;
  }),
  dispatch_main: hostFunction([], none, dispatchMain),

  ...asynchronous("dispatch_async", false),
  ...asynchronous("dispatch_barrier_async", true),
  ...synchronous("dispatch_sync", false),
  ...synchronous("dispatch_barrier_sync", true),
  ...synchronous("dispatch_async_and_wait", false),
  ...synchronous("dispatch_barrier_async_and_wait", true),
  ...withWork("dispatch_after", [uint64, ptr], none, function* (guest, work, time, queue): GuestTask {
    const runtime = dispatchRuntime(guest);
    const deadline = deadlineOf(guest, time);
    if (deadline !== undefined) runtime.after(deadline, runtime.queueAt(queue), yield* kept(guest, work));
  }),
  dispatch_apply: hostFunction([sizeT, ptr, ptr], none, (guest, count, queue, block) =>
    apply(guest, count, queue, (index) => blockRuntime(guest).invoke(block, [sizeT], none, index)),
  ),
  dispatch_apply_f: hostFunction([sizeT, ptr, uint64, ptr], none, (guest, count, queue, context, code) =>
    apply(guest, count, queue, (index) => guest.call(code, [uint64, sizeT], none, context, index)),
  ),
  ...withWork("dispatch_once", [ptr], none, (guest, work, token) =>
    once(
      guest,
      token,
      "dispatch_once",
      () => containing(guest, work.run()),
      () => dispatchBug("trying to lock recursively"),
    ),
  ),

  dispatch_queue_set_specific: hostFunction(
    [ptr, uint64, uint64, ptr],
    none,
    (guest, queue, key, value, destructor) => {
      if (key !== 0n) dispatchRuntime(guest).queueAt(queue).setSpecific(key, value, destructor);
    },
  ),
  dispatch_queue_get_specific: hostFunction([ptr, uint64], uint64, (guest, queue, key) =>
    dispatchRuntime(guest).queueAt(queue).specific(key),
  ),
  dispatch_get_specific: hostFunction([uint64], uint64, (guest, key) => {
    const values = dispatchRuntime(guest).current.hierarchy.map((queue) => queue.specific(key));
    return values.find((value) => value !== 0n) ?? 0n;
  }),

  dispatch_assert_queue: assertOn,
  dispatch_assert_queue$V2: assertOn,
  dispatch_assert_queue_not: assertNotOn,
  dispatch_assert_queue_not$V2: assertNotOn,
  dispatch_assert_queue_barrier: assertion(true, "exclusive", "expected to act as a barrier"),
};
