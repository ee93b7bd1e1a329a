import {
  type Address,
  type Guest,
  type GuestTask,
  long,
  ProcessEnd,
  Signal,
  struct,
} from "@premain/phase/guest";

export const NANOSECONDS_PER_SECOND = 1e9;

const timespec = struct("timespec", { seconds: long, nanoseconds: long });

/** Waits on a channel until `ready` says yes (true) or the deadline passes (false). */
export function* waitUntil(
  guest: Guest,
  channel: unknown,
  reason: string,
  ready: () => boolean,
  deadline?: number,
): GuestTask<boolean> {
  while (!ready()) {
    if (deadline !== undefined && guest.clock.now() >= deadline) return false;
    yield* guest.threads.wait(channel, reason, deadline);
  }
  return true;
}

/**
 * Wakes the waiters of a lock that is now free, and lets them run before `result` is returned. Time slices
 * are all alike, so a thread that locks in a loop could otherwise be pre-empted holding the lock every time.
 */
export function handOver<T>(guest: Guest, lock: Address, result: T): T | GuestTask<T> {
  return guest.threads.wake(lock) === 0 ? result : giving(guest.threads.yield(), result);
}

/** Runs a task, and then gives `result`. */
export function* giving<T>(task: GuestTask<unknown>, result: T): GuestTask<T> {
  yield* task;
  return result;
}

/** The time on the clock that a `timespec` stands for, or `undefined` if it is not a valid one. */
export function deadlineAt(guest: Guest, address: Address, from: "1970" | "now"): number | undefined {
  const { seconds, nanoseconds } = guest.memory.load(timespec, address);
  if (nanoseconds < 0 || nanoseconds >= NANOSECONDS_PER_SECOND) return undefined;
  return from === "now"
    ? guest.clock.now() + seconds * NANOSECONDS_PER_SECOND + nanoseconds
    : (seconds - guest.clock.epoch) * NANOSECONDS_PER_SECOND + nanoseconds;
}

function epochOf({ clock }: Guest): bigint {
  return BigInt(clock.epoch) * BigInt(NANOSECONDS_PER_SECOND);
}

/** In nanoseconds since 1970. */
export function wallNow(guest: Guest): bigint {
  return epochOf(guest) + BigInt(Math.floor(guest.clock.now()));
}

/** The time on the clock for nanoseconds since 1970. */
export function onClock(guest: Guest, wallTime: bigint): number {
  return Number(wallTime - epochOf(guest));
}

/** The trap with which Apple's libraries answer a misuse. */
export function clientBug(library: "LIBDISPATCH" | "LIBPLATFORM" | "LIBPTHREAD", message: string): never {
  throw new ProcessEnd({
    outcome: "aborted",
    signal: Signal.SIGTRAP,
    message: `BUG IN CLIENT OF ${library}: ${message}`,
  });
}

/** Apple silicon's timebase. */
const NANOSECONDS_PER_TICK = 125 / 3;

export function nanosecondsAtTicks(ticks: number): number {
  return Math.ceil(ticks * NANOSECONDS_PER_TICK);
}

export function ticksAtNanoseconds(nanoseconds: number): number {
  return Math.floor(nanoseconds / NANOSECONDS_PER_TICK);
}
