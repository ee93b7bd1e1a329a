// Unstructured tasks. The scheduler has no priorities, so theirs are not passed on.
import {
  type Address,
  abort,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  type HostFunction,
  hostFunction,
  hostSymbol,
  none,
  ptr,
  sizeT,
  uint8,
  unmodelled,
} from "@premain/phase/guest";
import { limited, pair, swiftFunction, writeWords } from "../abi/convention.ts";
import { relative } from "../abi/descriptors.ts";
import type { Type } from "../abi/layout.ts";
import { type SystemType, systemType } from "../metadata/system-types.ts";
import { layoutOf } from "../metadata/type-layout.ts";
import { plainBytes, strongReference } from "../metadata/value-models.ts";
import { copyValue, destroyValue } from "../metadata/values.ts";
import { allocateObject } from "../objects/allocation.ts";
import { release, retain } from "../objects/references.ts";
import {
  AsyncContext,
  CONTEXT_REGISTER,
  currentJob,
  type Executor,
  type Job,
  proceed,
  returnFrom,
  schedule,
} from "./executors.ts";

const CreateFlag = { child: 0x100, enqueue: 0x1000 } as const;
const Option = { executor: 0, name: 7 } as const;
/** Compiled code reads one field of a task: the context of the continuation that it waits on. */
export const TaskField = { continuation: 64, end: 72 } as const;

interface Task {
  readonly resultType: Type;
  readonly result: Address;
  readonly closure: Address;
  /** Its first context. */
  readonly context: Address;
  /** 0 if it has succeeded, and absent while it runs. */
  error?: Address;
  isCancelled: boolean;
  sleepsUntil: number;
  readonly waiters: (() => GuestTask)[];
}

const tasks = guestState(() => new Map<Address, Task>());

function taskAt(guest: Guest, object: Address): Task {
  return tasks(guest).get(object) ?? abort("A Swift task is used after it was destroyed");
}

export function runningJob(guest: Guest): Job {
  return currentJob(guest) ?? unmodelled("async Swift code outside a task");
}

const taskClass: SystemType = {
  mangled: "s9AsyncTaskC",
  *deinit(guest, object) {
    const { resultType, result, error } = taskAt(guest, object);
    tasks(guest).delete(object);
    yield* error ? release(guest, error) : destroyValue(guest, resultType, result);
    guest.heap.free(result);
  },
};

/** What a task's closure returns to. */
const completion = guestState((guest) => ({
  address: guest.addFunction(
    "swift::completeTask",
    swiftFunction([], none, function* (_, { self: error }) {
      const object = runningJob(guest).task;
      const task = taskAt(guest, object);
      task.error = error;
      guest.heap.free(task.context);
      yield* release(guest, task.closure);
      for (const wake of task.waiters.splice(0)) yield* wake();
      yield* release(guest, object);
    }),
  ),
}));

function firstExecutor({ memory }: Guest, options: Address): Executor {
  let executor = 0;
  for (let option = options, count = 0; option !== 0; option = memory.pointer(option + 8)) {
    limited(++count, 16, "options for a Swift task");
    if (memory.u8(option) === Option.executor) executor = memory.pointer(option + 16);
    else if (memory.u8(option) !== Option.name)
      unmodelled(`a Swift task with an option of kind ${memory.u8(option)}`);
  }
  return executor;
}

/** `entry` is an async function's record: an offset to its code, and the size of its context. */
function createTask(
  guest: Guest,
  flags: number,
  options: Address,
  resultType: Type,
  entry: Address,
  closure: Address,
): { first: Address; second: Address } {
  const { heap, memory } = guest;
  if (flags & CreateFlag.child || !(flags & CreateFlag.enqueue))
    unmodelled("a Swift task that is not made by Task.init or Task.detached");
  const executor = firstExecutor(guest, options);
  const object = allocateObject(guest, systemType(guest, taskClass), TaskField.end);
  const context = heap.allocate(Math.max(memory.u32(entry + 4), AsyncContext.end));
  const result = heap.allocate(Math.max(layoutOf(guest, resultType).size, 1));
  writeWords(guest, context, [0, completion(guest).address]);
  tasks(guest).set(object, {
    resultType,
    result,
    closure,
    context,
    isCancelled: false,
    sleepsUntil: 0,
    waiters: [],
  });
  // It holds a reference to itself until it ends.
  schedule(
    guest,
    { task: retain(guest, object), executor },
    { code: relative(guest, entry), context, self: closure, argument: result },
  );
  return { first: object, second: context };
}

export function ownContext(guest: Guest): Address {
  return guest.registers.x(CONTEXT_REGISTER, ptr);
}

/** An async function of the system's, and the record that tells callers how large a context to give it. */
export function asyncFunction(name: string, body: HostFunction): Exports {
  const record = hostSymbol((guest, symbol) => {
    const code = guest.addFunction(name, body);
    // The code is just after the record: ldr x16, .+8; br x16.
    return guest.addCode(symbol, [
      8,
      AsyncContext.end,
      0x58000050,
      0xd61f0200,
      code % 2 ** 32,
      Math.floor(code / 2 ** 32),
    ]);
  });
  return { [name]: body, [`${name}Tu`]: record };
}

const awaitValue = hostFunction([ptr, ptr], none, function* (guest, to, object) {
  const [job, context, task] = [runningJob(guest), ownContext(guest), taskAt(guest, object)];
  function* finish(): GuestTask {
    if (!task.error) yield* copyValue(guest, task.resultType, to, task.result);
    schedule(guest, job, returnFrom(guest, context, retain(guest, task.error ?? 0)));
  }
  if (task.error === undefined) task.waiters.push(finish);
  else yield* finish();
});

const CANCELLED_SLEEP = "cancelling a Swift task's sleep";

const sleep = hostFunction([sizeT], none, (guest, nanoseconds) => {
  const [job, context] = [runningJob(guest), ownContext(guest)];
  const task = taskAt(guest, job.task);
  if (task.isCancelled) unmodelled(CANCELLED_SLEEP);
  task.sleepsUntil = guest.clock.now() + nanoseconds;
  schedule(guest, { ...job, executor: 0 }, returnFrom(guest, context), task.sleepsUntil);
});

const PRIORITIES = {
  high: 0x19,
  userInitiated: 0x19,
  medium: 0x15,
  low: 0x11,
  utility: 0x11,
  background: 0x09,
};

export const taskTypes: readonly SystemType[] = [
  { mangled: "ScT", parameters: 2, constraint: "Swift.Error", values: (guest) => strongReference(guest) },
  { mangled: "ScP", values: () => plainBytes(1) },
];

export const taskFunctions: Exports = {
  // An absolute symbol. With no bits set, an async function's frame is like any other to a backtrace.
  swift_async_extendedFramePointerFlags: hostSymbol(() => 0),
  swift_task_create: hostFunction([sizeT, ptr, ptr, ptr, ptr], pair, createTask),
  swift_task_alloc: hostFunction([sizeT], ptr, (guest, size) => guest.heap.allocate(Math.max(size, 1))),
  swift_task_dealloc: hostFunction([ptr], none, (guest, address) => guest.heap.free(address)),
  swift_task_switch: hostFunction([ptr, ptr], none, (guest, code, executor) => {
    const [job, step] = [runningJob(guest), { code, context: ownContext(guest) }];
    return executor === job.executor ? proceed(guest, step) : schedule(guest, { ...job, executor }, step);
  }),

  ...asyncFunction("$sScT5valuexvg", awaitValue),
  ...asyncFunction("$sScTss5NeverORs_rlE5valuexvg", awaitValue),
  ...asyncFunction("$sScTss5NeverORszABRs_rlE5sleep11nanosecondsys6UInt64V_tYaKFZ", sleep),
  $sScT6cancelyyF: hostFunction([ptr], none, (guest, object) => {
    const task = taskAt(guest, object);
    if (task.sleepsUntil > guest.clock.now()) unmodelled(CANCELLED_SLEEP);
    task.isCancelled = true;
  }),
  $sScTss5NeverORszABRs_rlE11isCancelledSbvgZ: hostFunction([], bool, (guest) => {
    const job = currentJob(guest);
    return job !== undefined && taskAt(guest, job.task).isCancelled;
  }),

  $sScP8rawValues5UInt8Vvg: swiftFunction([], uint8, (guest, { self }) => guest.memory.u8(self)),
  ...Object.fromEntries(
    Object.entries(PRIORITIES).map(([name, value]) => [
      `$sScP${name.length}${name}ScPvgZ`,
      swiftFunction([], none, (guest, { result }) => guest.memory.setU8(result, value)),
    ]),
  ),
};
