import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  hostFunction,
  int,
  none,
  ptr,
} from "@premain/phase/guest";
import { holds } from "../../threads/holds.ts";
import { waitUntil } from "../../threads/waiting.ts";
import { abortWithMessage } from "./exceptions.ts";

/** Compiled code tests a guard's first byte. The thread that is running the initializer is noted after it. */
const OWNER = 4;

function release(guest: Guest, guard: Address): void {
  guest.memory.setU32(guard + OWNER, 0);
  holds(guest).remove(guard);
  guest.threads.wake(guard);
}

function* acquire(guest: Guest, guard: Address): GuestTask<number> {
  const { memory, threads } = guest;
  if (memory.u32(guard + OWNER) === threads.current.id)
    yield* abortWithMessage(
      guest,
      "__cxa_guard_acquire detected recursive initialization: do you have a function-local static variable whose initialization depends on that function?",
    );
  yield* waitUntil(guest, guard, "__cxa_guard_acquire", () => memory.u32(guard + OWNER) === 0);
  if (memory.u8(guard) !== 0) return 0;
  memory.setU32(guard + OWNER, threads.current.id);
  holds(guest).add(guard, release);
  return 1;
}

/** The guards of function-local statics. */
export const guardsHeader: Exports = {
  __cxa_guard_acquire: hostFunction([ptr], int, acquire),
  __cxa_guard_abort: hostFunction([ptr], none, release),
  __cxa_guard_release: hostFunction([ptr], none, (guest, guard) => {
    guest.memory.setU8(guard, 1);
    release(guest, guard);
  }),
};
