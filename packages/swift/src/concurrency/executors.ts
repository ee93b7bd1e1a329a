// Where a task's code runs. Each executor is a dispatch queue: the global one, the main one, or one for each actor.
import {
  type Address,
  bool,
  dispatch,
  type Exports,
  type Guest,
  type GuestTask,
  type GuestThread,
  guestState,
  hostFunction,
  named,
  none,
  ptr,
  uint64,
  unmodelled,
} from "@premain/phase/guest";
import { callSwift, pair, SELF_REGISTER, swiftFunction } from "../abi/convention.ts";
import { OBJECT_HEADER_SIZE } from "../abi/layout.ts";
import { type SystemType, systemType } from "../metadata/system-types.ts";
import { plainPointer } from "../metadata/value-models.ts";
import { deallocateInstance } from "../objects/allocation.ts";
import { initializeObject } from "../objects/references.ts";
import { systemWitnessTable } from "../protocols/system-tables.ts";
import { findWitness } from "../protocols/witnesses.ts";

/** An async function has its context here. The context starts with its caller's, and where to go on there. */
export const CONTEXT_REGISTER = 22;

export const AsyncContext = { parent: 0, resume: 8, end: 16 } as const;

/** An executor's identity: 0 for the generic one, the main queue, or an actor. */
export type Executor = Address;

export interface Job {
  readonly task: Address;
  readonly executor: Executor;
}

/** A piece of an async function, which returns when the task suspends or ends. */
export interface Step {
  readonly code: Address;
  readonly context: Address;
  /** A closure's context on the way in, and an error on the way back. */
  readonly self?: Address;
  readonly argument?: Address;
}

const state = guestState(() => ({
  jobs: new WeakMap<GuestThread, Job>(),
  /** Each live actor's queue, which is 0 until it is needed. */
  actors: new Map<Address, Address>(),
}));

export function currentJob(guest: Guest): Job | undefined {
  return state(guest).jobs.get(guest.threads.current);
}

function queueOf(guest: Guest, executor: Executor): Address {
  const { mainQueue, globalQueue } = dispatch(guest);
  if (executor === 0 || executor === mainQueue) return executor || globalQueue;
  const { actors } = state(guest);
  const known = actors.get(executor) ?? unmodelled("a custom Swift executor");
  const queue = known || dispatch(guest).createQueue("actor", "serial");
  actors.set(executor, queue);
  return queue;
}

export function schedule(
  guest: Guest,
  job: Job,
  { code, context, self, argument = 0 }: Step,
  deadline?: number,
): void {
  function* run(): GuestTask {
    const { registers, threads } = guest;
    const { jobs } = state(guest);
    const [thread, saved] = [threads.current, registers.x(CONTEXT_REGISTER, uint64)];
    const outer = jobs.get(thread);
    jobs.set(thread, job);
    registers.setX(CONTEXT_REGISTER, ptr, context);
    yield* callSwift(guest, code, { self }, [ptr], none, argument);
    registers.setX(CONTEXT_REGISTER, uint64, saved);
    if (outer) jobs.set(thread, outer);
    else jobs.delete(thread);
  }
  dispatch(guest).enqueue(queueOf(guest, job.executor), run, deadline);
}

/** Goes on at once, by a tail call. */
export function proceed(guest: Guest, { code, context, self = 0 }: Step): GuestTask<never> {
  guest.registers.setX(CONTEXT_REGISTER, ptr, context);
  guest.registers.setX(SELF_REGISTER, ptr, self);
  return guest.jump(code);
}

/** The return from the function that has this context. */
export function returnFrom({ memory }: Guest, context: Address, error: Address = 0): Step {
  return { code: memory.pointer(context + AsyncContext.resume), context, self: error };
}

const mainActorClass: SystemType = { mangled: "ScM" };

const mainActor = guestState((guest) => ({
  object: initializeObject(
    guest,
    guest.heap.allocate(OBJECT_HEADER_SIZE),
    systemType(guest, mainActorClass),
    "immortal",
  ),
}));

function mainExecutor(guest: Guest): { first: Address; second: Address } {
  return { first: dispatch(guest).mainQueue, second: systemWitnessTable(guest, "Swift.SerialExecutor") };
}

export const executorTypes: readonly SystemType[] = [
  mainActorClass,
  { mangled: "Sce", values: (guest) => plainPointer(guest, 2) },
];

export const executorFunctions: Exports = {
  $sScM6sharedScMvgZ: hostFunction([], ptr, (guest) => mainActor(guest).object),
  ...named("swift_task_getMainExecutor $sScM15unownedExecutorScevg", hostFunction([], pair, mainExecutor)),
  $sScA15unownedExecutorScevgTj: swiftFunction([ptr], pair, function* (guest, { self }, type) {
    const witness = yield* findWitness(guest, type, "Swift.Actor", "$sScA15unownedExecutorScevgTq");
    if (!witness)
      return self === mainActor(guest).object ? mainExecutor(guest) : unmodelled("an actor of the system's");
    return yield* callSwift(guest, witness.address, { self }, [ptr, ptr], pair, type, witness.table);
  }),
  // Swift 6 asks this wherever Objective-C calls into an actor. What a "no" leads to depends on how the program was built.
  swift_task_isCurrentExecutor: hostFunction([ptr], bool, (guest, executor) => {
    const isMain = executor === dispatch(guest).mainQueue && guest.threads.current === guest.threads.main;
    return (
      isMain ||
      currentJob(guest)?.executor === executor ||
      unmodelled("a failed check of a Swift actor's isolation")
    );
  }),

  swift_defaultActor_initialize: hostFunction(
    [ptr],
    none,
    (guest, actor) => void state(guest).actors.set(actor, 0),
  ),
  swift_defaultActor_destroy: hostFunction([ptr], none, (guest, actor) => {
    const queue = state(guest).actors.get(actor);
    state(guest).actors.delete(actor);
    return queue ? dispatch(guest).release(queue) : undefined;
  }),
  ...named(
    "swift_defaultActor_deallocate swift_defaultActor_deallocateResilient",
    hostFunction([ptr], none, deallocateInstance),
  ),
};
