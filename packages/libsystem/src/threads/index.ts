import { type Exports, type Guest, type GuestTask, loader, none } from "@premain/phase/guest";

/** Threads, locks, blocks, libdispatch and the unwinder. */
export const threadHeaders: Exports[] = [];

/** Provides the services of those headers. Call it from libSystem's `attach`. */
export function attachThreads(_guest: Guest): void {}

function* initializeObjc(guest: Guest): GuestTask {
  const objcInit = loader(guest).findSymbol("_objc_init");
  if (objcInit !== 0) yield* guest.call(objcInit, [], none);
}

export function libdispatchInit(guest: Guest): GuestTask {
  return guest.span({ kind: "step", name: "libdispatch_init" }, initializeObjc(guest));
}
