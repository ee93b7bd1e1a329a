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
import { hooks } from "./hooks.ts";
import { allocatePointers, pointersAt } from "./layout.ts";
import { release, retain } from "./references.ts";

/** An `OBJC_EHTYPE_…`, which stands for a class in a function's table of handlers. */
export function typeInfoFor(guest: Guest, name: string, cls: Address): Address {
  return allocatePointers(guest, [
    exceptions(guest).objectTypeVtable + 16,
    guest.heap.allocateString(name),
    cls,
  ]);
}

/** Puts the uncaught exception handler in front of C++'s terminate handler, once in a process. */
export const interceptTerminate: (guest: Guest) => unknown = guestState((guest) => {
  const terminate = hostFunction([], none, function* () {
    const object = exceptions(guest).currentObject();
    const handler = hooks(guest).get("uncaughtException");
    if (object !== undefined && handler) yield* guest.call(handler, [id], none, object);
    yield* guest.call(previous, [], none);
  });
  const previous: Address = exceptions(guest).setTerminate(guest.addFunction("_objc_terminate", terminate));
  return { previous };
});

/** `objc_exception_throw`. */
export function* throwObject(guest: Guest, thrown: Address): GuestTask<never> {
  const preprocessor = hooks(guest).get("exceptionPreprocessor");
  const object = preprocessor ? yield* guest.call(preprocessor, [id], id, thrown) : thrown;
  // It must outlive the pools that unwinding pops.
  yield* retain(guest, object);
  const cls = object === 0 ? undefined : classOf(guest, object);
  return yield* exceptions(guest).throwObject({
    object,
    typeName: cls?.name ?? "nil",
    isCaughtBy(typeInfo) {
      const [, name, caught] = pointersAt(guest.memory, typeInfo, 3);
      // `@catch (id)` has no class, and neither has a handler for a weakly linked class that is missing.
      return caught === 0 ? guest.memory.cString(name) === "id" : cls?.inheritsFrom(caught) === true;
    },
    destroy: () => release(guest, object),
  });
}
