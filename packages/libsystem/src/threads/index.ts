import { type Exports, type Guest, type GuestTask, loader, none } from "@premain/phase/guest";
import { attachDispatch, dispatchHeaders } from "../dispatch/index.ts";
import { unwindH } from "../unwind/index.ts";
import { addressWaitH } from "./address-wait.ts";
import { attributesH } from "./attributes.ts";
import { holds } from "./holds.ts";
import { keysH, runKeyDestructors, runThreadLocalDestructors } from "./keys.ts";
import { mutexH } from "./mutex.ts";
import { osLockH } from "./os-lock.ts";
import { pthreadH } from "./pthread.ts";
import { threadRecords } from "./records.ts";
import { rwlockH } from "./rwlock.ts";
import { machSemaphoreH, semaphoreH } from "./semaphores.ts";

export { runThreadLocalDestructors };

/** Threads, locks, blocks, libdispatch and the unwinder. */
export const threadHeaders: Exports[] = [
  pthreadH,
  attributesH,
  keysH,
  mutexH,
  rwlockH,
  osLockH,
  addressWaitH,
  machSemaphoreH,
  semaphoreH,
  ...dispatchHeaders,
  unwindH,
];

/** Provides the services of those headers. Call it from libSystem's `attach`. */
export function attachThreads(guest: Guest): void {
  attachDispatch(guest);
  // It must be listening before the first initializer starts.
  holds(guest);
  threadRecords(guest).of(guest.threads.main);
  guest.threads.onExit(function* (thread) {
    yield* runThreadLocalDestructors(guest);
    yield* runKeyDestructors(guest, thread);
    threadRecords(guest).discard(thread);
  });
}

function* initializeObjc(guest: Guest): GuestTask {
  const objcInit = loader(guest).findSymbol("_objc_init");
  if (objcInit !== 0) yield* guest.call(objcInit, [], none);
}

export function libdispatchInit(guest: Guest): GuestTask {
  return guest.span({ kind: "step", name: "libdispatch_init" }, initializeObjc(guest));
}
