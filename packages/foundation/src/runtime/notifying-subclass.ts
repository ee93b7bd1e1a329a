import {
  type Address,
  bool,
  type Guest,
  type GuestTask,
  guestState,
  type HostFunction,
  id,
  method,
  none,
  objcClass,
  objcRuntime,
  ptr,
  sel,
} from "@premain/phase/guest";
import { internCString } from "../support/buffers.ts";
import { callSystem, send } from "../support/messages.ts";
import { classNamed } from "../support/objects.ts";
import { constant } from "../support/part.ts";
import { findAccessor, setterNames } from "./key-value-coding.ts";
import { notifiesAutomatically, notifying } from "./key-value-observing.ts";

export const SUBCLASS_PREFIX = "NSKVONotifying_";

/** The setters that each notifying subclass overrides. */
const subclasses = guestState(() => new Map<string, Set<string>>());

function* addMethod(
  guest: Guest,
  className: string,
  selector: string,
  implementation: HostFunction,
): GuestTask {
  const types = internCString(
    guest,
    [implementation.returns, ...implementation.parameters].map(({ encoding }) => encoding).join(""),
  );
  const code = guest.addFunction(`-[${className} ${selector}]`, implementation);
  yield* callSystem(
    guest,
    bool,
    "class_addMethod",
    classNamed(guest, className),
    objcRuntime(guest).selector(selector),
    code,
    types,
  );
}

/** Moves an object to a subclass whose setter sends the change messages, as Foundation does. */
export function* overrideSetter(guest: Guest, object: Address, key: string): GuestTask {
  const runtime = objcRuntime(guest);
  const setter = findAccessor(guest, object, setterNames(key));
  if (!setter || !(yield* notifiesAutomatically(guest, object, key))) return;
  const original = runtime.classOf(object);
  const name = subclasses(guest).has(runtime.className(original))
    ? runtime.className(original)
    : SUBCLASS_PREFIX + runtime.className(original);
  if (!subclasses(guest).has(name)) {
    subclasses(guest).set(name, new Set());
    const visible = yield* send(guest, object, "class");
    yield* callSystem(
      guest,
      none,
      "objc_registerClassPair",
      yield* callSystem(guest, ptr, "objc_allocateClassPair", original, internCString(guest, name), 0),
    );
    yield* addMethod(guest, name, "class", constant(objcClass, visible));
  }
  const overridden = subclasses(guest).get(name);
  if (!overridden?.has(setter.selector)) {
    overridden?.add(setter.selector);
    yield* addMethod(
      guest,
      name,
      setter.selector,
      method([setter.types[3]], none, (_guest, self, value) =>
        notifying(guest, self, key, function* () {
          const selector = runtime.selector(setter.selector);
          const inherited = yield* callSystem(
            guest,
            ptr,
            "class_getMethodImplementation",
            runtime.superclassOf(classNamed(guest, name)),
            selector,
          );
          yield* guest.call(inherited, [id, sel, setter.types[3]], none, self, selector, value);
        }),
      ),
    );
  }
  yield* callSystem(guest, ptr, "object_setClass", object, classNamed(guest, name));
}
