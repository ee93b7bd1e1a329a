import {
  type Address,
  exceptions,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  id,
  none,
} from "@premain/phase/guest";
import { classOf } from "./classes.ts";
import { allocatePointers } from "./layout.ts";
import { release, retain } from "./references.ts";

/** Where an `OBJC_EHTYPE_…` has its class. */
const CAUGHT_CLASS = 16;

/** An `OBJC_EHTYPE_…`, which stands for a class in a function's table of handlers. */
export function typeInfoFor(guest: Guest, name: string, cls: Address): Address {
  return allocatePointers(guest, [
    exceptions(guest).objectTypeVtable + 16,
    guest.heap.allocateString(name),
    cls,
  ]);
}

export interface ExceptionHooks {
  preprocessor: Address;
  uncaught: Address;
}

export const exceptionHooks: (guest: Guest) => ExceptionHooks = guestState((guest) => {
  const hooks = { preprocessor: 0, uncaught: 0 };
  const terminate = hostFunction([], none, function* () {
    const object = exceptions(guest).currentObject();
    if (object !== undefined && hooks.uncaught !== 0) yield* guest.call(hooks.uncaught, [id], none, object);
    yield* guest.call(previous, [], none);
  });
  const previous: Address = exceptions(guest).setTerminate(guest.addFunction("_objc_terminate", terminate));
  return hooks;
});

/** `objc_exception_throw`. */
export function* throwObject(guest: Guest, thrown: Address): GuestTask<never> {
  const { preprocessor } = exceptionHooks(guest);
  const object = preprocessor === 0 ? thrown : yield* guest.call(preprocessor, [id], id, thrown);
  // It must outlive the pools that unwinding pops.
  yield* retain(guest, object);
  const cls = object === 0 ? undefined : classOf(guest, object);
  return yield* exceptions(guest).throwObject({
    object,
    typeName: cls?.name ?? "nil",
    isCaughtBy(typeInfo) {
      const caught = guest.memory.pointer(typeInfo + CAUGHT_CLASS);
      // `@catch (id)` has no class, and neither has a handler for a weakly linked class that is missing.
      if (caught === 0) return guest.memory.cString(guest.memory.pointer(typeInfo + 8)) === "id";
      return cls?.inheritsFrom(caught) === true;
    },
    destroy: () => release(guest, object),
  });
}
