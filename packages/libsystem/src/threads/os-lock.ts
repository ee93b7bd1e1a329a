import {
  type Address,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  hostFunction,
  none,
  ptr,
} from "@premain/phase/guest";
import { holds } from "./holds.ts";
import { portOf } from "./records.ts";
import { clientBug, giving, handOver, waitUntil } from "./waiting.ts";

/** Both kinds of lock are one word: zero, or the owner's port. */
function release(guest: Guest, lock: Address): void {
  guest.memory.setU32(lock, 0);
  holds(guest).remove(lock);
}

function tryLock(guest: Guest, lock: Address): boolean {
  if (guest.memory.u32(lock) !== 0) return false;
  guest.memory.setU32(lock, portOf(guest.threads.current));
  holds(guest).add(lock, release);
  return true;
}

function isMine({ memory, threads }: Guest, lock: Address): boolean {
  return memory.u32(lock) === portOf(threads.current);
}

function acquire(guest: Guest, lock: Address, caller: string): GuestTask | undefined {
  if (tryLock(guest, lock)) return undefined;
  return giving(
    waitUntil(guest, lock, caller, () => tryLock(guest, lock)),
    undefined,
  );
}

function unlock(guest: Guest, lock: Address): GuestTask | undefined {
  release(guest, lock);
  return handOver(guest, lock, undefined);
}

const unfairLock = hostFunction([ptr], none, (guest, lock) => {
  if (isMine(guest, lock)) clientBug("LIBPLATFORM", "Trying to recursively lock an os_unfair_lock");
  return acquire(guest, lock, "os_unfair_lock_lock");
});

export const osLockHeader: Exports = {
  os_unfair_lock_lock: unfairLock,
  // Flags and options are hints to the kernel's scheduler.
  os_unfair_lock_lock_with_flags: unfairLock,
  os_unfair_lock_lock_with_options: unfairLock,
  os_unfair_lock_trylock: hostFunction([ptr], bool, tryLock),
  os_unfair_lock_unlock: hostFunction([ptr], none, (guest, lock) => {
    if (!isMine(guest, lock))
      clientBug("LIBPLATFORM", "Unlock of an os_unfair_lock not owned by current thread");
    return unlock(guest, lock);
  }),
  os_unfair_lock_assert_owner: hostFunction([ptr], none, (guest, lock) => {
    if (!isMine(guest, lock))
      clientBug("LIBPLATFORM", "Assertion failed: Lock unexpectedly not owned by current thread");
  }),
  os_unfair_lock_assert_not_owner: hostFunction([ptr], none, (guest, lock) => {
    if (isMine(guest, lock))
      clientBug("LIBPLATFORM", "Assertion failed: Lock unexpectedly owned by current thread");
  }),

  OSSpinLockLock: hostFunction([ptr], none, (guest, lock) => acquire(guest, lock, "OSSpinLockLock")),
  OSSpinLockTry: hostFunction([ptr], bool, tryLock),
  OSSpinLockUnlock: hostFunction([ptr], none, unlock),
};
