import { type Exports, exceptions, hostFunction, hostSymbol, id, none, ptr } from "@premain/phase/guest";
import { replaceHook } from "../runtime/hooks.ts";
import { interceptTerminate, throwObject, typeInfoFor } from "../runtime/throwing.ts";

const leaveAlone = hostFunction([id], id, (_, object) => object);

/** `<objc/objc-exception.h>`, and what the compiler emits for `@try`. */
export const exceptionFunctions: Exports = {
  objc_exception_throw: hostFunction([id], none, throwObject),
  objc_exception_rethrow: hostFunction([], none, (guest) => exceptions(guest).rethrow()),
  objc_begin_catch: hostFunction([ptr], id, (guest, exception) => exceptions(guest).beginCatch(exception)),
  objc_end_catch: hostFunction([], none, (guest) => exceptions(guest).endCatch()),
  objc_terminate: hostFunction([], none, (guest) => exceptions(guest).terminate()),
  objc_setExceptionPreprocessor: hostFunction([ptr], ptr, (guest, hook) =>
    replaceHook(guest, "exceptionPreprocessor", hook, leaveAlone),
  ),
  objc_setUncaughtExceptionHandler: hostFunction([ptr], ptr, (guest, hook) => {
    interceptTerminate(guest);
    return replaceHook(guest, "uncaughtException", hook, leaveAlone);
  }),
  __objc_personality_v0: hostSymbol((guest) => exceptions(guest).personality),
  objc_ehtype_vtable: hostSymbol((guest) => exceptions(guest).objectTypeVtable),
  OBJC_EHTYPE_id: hostSymbol((guest) => typeInfoFor(guest, "id", 0)),
};
