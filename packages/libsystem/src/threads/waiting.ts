import { type Address, type Guest, type GuestTask, ProcessEnd, Signal } from "@premain/phase/guest";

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

/** The trap with which Apple's libraries answer a misuse. */
export function clientBug(library: "LIBDISPATCH" | "LIBPLATFORM", message: string): never {
  throw new ProcessEnd({
    outcome: "aborted",
    signal: Signal.SIGTRAP,
    message: `BUG IN CLIENT OF ${library}: ${message}`,
  });
}
