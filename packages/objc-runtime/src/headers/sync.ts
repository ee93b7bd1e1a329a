import {
  type Address,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  type GuestThread,
  guestState,
  hostFunction,
  id,
  int,
  none,
  ptr,
} from "@premain/phase/guest";
import { classOf } from "../runtime/classes.ts";

const NOT_OWNING_THREAD = -1;

interface Lock {
  readonly owner: GuestThread;
  depth: number;
}

/** The locks that are held, by object. */
const locks = guestState(() => new Map<Address, Lock>());

function tryEnter(guest: Guest, object: Address): boolean {
  if (object === 0) return true;
  const { current } = guest.threads;
  const lock = locks(guest).get(object) ?? { owner: current, depth: 0 };
  if (lock.owner !== current) return false;
  locks(guest).set(object, lock);
  lock.depth++;
  return true;
}

function* enter(guest: Guest, object: Address, what: () => string): GuestTask<number> {
  while (!tryEnter(guest, object)) yield* guest.threads.wait(locks(guest).get(object), what());
  return 0;
}

function setDepth(guest: Guest, object: Address, lock: Lock, depth: number): void {
  lock.depth = depth;
  if (depth > 0) return;
  locks(guest).delete(object);
  guest.threads.wake(lock);
}

function exit(guest: Guest, object: Address): number {
  if (object === 0) return 0;
  const lock = locks(guest).get(object);
  if (lock?.owner !== guest.threads.current) return NOT_OWNING_THREAD;
  setDepth(guest, object, lock, lock.depth - 1);
  return 0;
}

/** An initializer that a profile abandons must not keep the locks that it took. */
export function releaseLocksOnAbandon(guest: Guest): void {
  guest.onAttempt((thread) => {
    const before = new Map([...locks(guest).values()].map((lock) => [lock, lock.depth]));
    return () => {
      for (const [object, lock] of locks(guest)) {
        if (lock.owner === thread) setDepth(guest, object, lock, before.get(lock) ?? 0);
      }
    };
  });
}

/** `<objc/objc-sync.h>`. */
export const syncFunctions: Exports = {
  objc_sync_enter: hostFunction([id], int, (guest, object) =>
    enter(guest, object, () => `@synchronized on a ${classOf(guest, object).name}`),
  ),
  objc_sync_try_enter: hostFunction([id], bool, tryEnter),
  objc_sync_exit: hostFunction([id], int, exit),
  objc_copyCppObjectAtomic: hostFunction([ptr, ptr, ptr], none, function* (guest, to, from, copy) {
    // The helper is guest code, which can be pre-empted. One lock, at an address that is no object, serves them all.
    yield* enter(guest, 1, () => "an atomic C++ property");
    try {
      yield* guest.call(copy, [ptr, ptr], none, to, from);
    } finally {
      exit(guest, 1);
    }
  }),
};
