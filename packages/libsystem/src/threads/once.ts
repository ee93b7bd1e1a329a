import type { Address, Guest, GuestTask } from "@premain/phase/guest";
import { portOf } from "./records.ts";
import { waitUntil } from "./waiting.ts";

/** Headers test for this inline, in `dispatch_once` and in `std::call_once`. */
const DONE = -1;

/**
 * Runs `work` once for an eight-byte token that starts at zero. If an exception or a stop cuts the work short,
 * the next caller runs it again. Without `recursed`, a call from inside the work waits for ever.
 */
export function* once(
  guest: Guest,
  token: Address,
  caller: string,
  work: () => GuestTask,
  recursed?: () => never,
): GuestTask {
  const { memory, threads } = guest;
  const self = portOf(threads.current);
  if (memory.pointer(token) === self) recursed?.();
  yield* waitUntil(guest, token, caller, () => memory.pointer(token) <= 0);
  if (memory.pointer(token) === DONE) return;
  memory.setPointer(token, self);
  let outcome = 0;
  try {
    yield* work();
    outcome = DONE;
  } finally {
    memory.setPointer(token, outcome);
    threads.wake(token);
  }
}
