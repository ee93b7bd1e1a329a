import {
  type Exports,
  exceptions,
  type HostFunction,
  hostFunction,
  hostSymbol,
  id,
  none,
  ptr,
} from "@premain/phase/guest";
import { type ExceptionHooks, exceptionHooks, throwObject, typeInfoFor } from "../runtime/throwing.ts";

const hookSetter = (hook: keyof ExceptionHooks): HostFunction =>
  hostFunction([ptr], ptr, (guest, replacement) => {
    const hooks = exceptionHooks(guest);
    // A caller chains to the handler that it replaces, so there always is one.
    const previous =
      hooks[hook] ||
      guest.addFunction(
        `_objc_default_${hook}`,
        hostFunction([id], id, (_, object) => object),
      );
    hooks[hook] = replacement;
    return previous;
  });

/** `<objc/objc-exception.h>`, and what the compiler emits for `@try`. */
export const exceptionFunctions: Exports = {
  objc_exception_throw: hostFunction([id], none, throwObject),
  objc_exception_rethrow: hostFunction([], none, (guest) => exceptions(guest).rethrow()),
  objc_begin_catch: hostFunction([ptr], id, (guest, exception) => exceptions(guest).beginCatch(exception)),
  objc_end_catch: hostFunction([], none, (guest) => exceptions(guest).endCatch()),
  objc_terminate: hostFunction([], none, (guest) => exceptions(guest).terminate()),
  objc_setExceptionPreprocessor: hookSetter("preprocessor"),
  objc_setUncaughtExceptionHandler: hookSetter("uncaught"),
  __objc_personality_v0: hostSymbol((guest) => exceptions(guest).personality),
  objc_ehtype_vtable: hostSymbol((guest) => exceptions(guest).objectTypeVtable),
  OBJC_EHTYPE_id: hostSymbol((guest) => typeInfoFor(guest, "id", 0)),
};
