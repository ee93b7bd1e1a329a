import { type Guest, type GuestTask, guestState, loader, none, objcClass, sel } from "@premain/phase/guest";
import { ClassFlag } from "./layout.ts";
import { findMethod } from "./methods.ts";
import type { RuntimeClass } from "./runtime-class.ts";
import { selectors } from "./selectors.ts";

/** Classes whose `+initialize` has returned while their superclass's is still running, by that superclass. */
const finishedEarly = guestState(() => new Map<RuntimeClass, RuntimeClass[]>());

/** Sends `+initialize` once, superclasses first. The thread that sends it goes on; any other waits for it. */
export function* initialize(guest: Guest, { base }: RuntimeClass): GuestTask {
  if (base.identity.initialized) return;
  const { current } = guest.threads;
  for (const cls of base.lineage().reverse()) {
    const { identity } = cls;
    if (identity.initializer === undefined) {
      identity.initializer = current;
      try {
        yield* sendInitialize(guest, cls);
      } finally {
        // An exception counts as finishing, or other threads would wait for ever.
        finish(guest, cls);
      }
    }
    while (!identity.initialized && identity.initializer !== current) {
      yield* guest.threads.wait(identity, `a message to ${cls.name}, until its +initialize ends`);
    }
  }
}

function* sendInitialize(guest: Guest, cls: RuntimeClass): GuestTask {
  const method = findMethod(guest, cls.meta, "initialize");
  if (!method || method.builtIn) return;
  const call = guest.call(
    method.imp,
    [objcClass, sel],
    none,
    cls.address,
    selectors(guest).register("initialize"),
  );
  const image = loader(guest).imageAt(method.imp);
  yield* image
    ? guest.span({ kind: "class-initialize", name: cls.meta.describe("initialize"), image: image.name }, call)
    : call;
}

/** A class is not open to other threads before its superclass is. */
function finish(guest: Guest, cls: RuntimeClass): void {
  const waiting = finishedEarly(guest);
  const { superclass } = cls;
  if (superclass && !superclass.identity.initialized) {
    waiting.set(superclass, [...(waiting.get(superclass) ?? []), cls]);
    return;
  }
  const ready = [cls];
  for (const next of ready) {
    next.identity.initialized = true;
    guest.memory.setU32(next.meta.readWrite, guest.memory.u32(next.meta.readWrite) | ClassFlag.initialized);
    guest.threads.wake(next.identity);
    ready.push(...(waiting.get(next) ?? []));
    waiting.delete(next);
  }
}
