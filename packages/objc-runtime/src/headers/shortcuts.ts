import {
  type Address,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  hostFunction,
  id,
  objcClass,
  ptr,
  sel,
} from "@premain/phase/guest";
import { classAt, classOf } from "../runtime/classes.ts";
import { send } from "../runtime/messaging.ts";
import { usesBuiltIn } from "../runtime/methods.ts";
import { instantiate, rootAlloc } from "../runtime/objects.ts";
import { isSubclass, probeResponds } from "../runtime/probes.ts";
import type { RuntimeClass } from "../runtime/runtime-class.ts";
import { selectors } from "../runtime/selectors.ts";

/** The receiver's class, if it is initialized and leaves all these messages to NSObject. */
function plainClassOf(guest: Guest, receiver: Address, ...names: string[]): RuntimeClass | undefined {
  const cls = receiver === 0 ? undefined : classOf(guest, receiver);
  return cls?.identity.initialized && names.every((name) => usesBuiltIn(guest, cls, name)) ? cls : undefined;
}

function alloc(guest: Guest, cls: Address): GuestTask<Address> {
  const meta = plainClassOf(guest, cls, "alloc");
  return meta ? rootAlloc(guest, meta.base) : send(guest, cls, "alloc", [], id);
}

function* allocInit(guest: Guest, cls: Address): GuestTask<Address> {
  const object = yield* alloc(guest, cls);
  return plainClassOf(guest, object, "init") ? object : yield* send(guest, object, "init", [], id);
}

/** What the compiler calls in place of the commonest messages. Each sends the message if a class overrides it. */
export const shortcutFunctions: Exports = {
  objc_alloc: hostFunction([objcClass], id, alloc),
  objc_allocWithZone: hostFunction([objcClass], id, (guest, cls) =>
    send(guest, cls, "allocWithZone:", [ptr], id, 0),
  ),
  objc_alloc_init: hostFunction([objcClass], id, allocInit),
  objc_opt_new: hostFunction([objcClass], id, (guest, cls) =>
    plainClassOf(guest, cls, "new") ? allocInit(guest, cls) : send(guest, cls, "new", [], id),
  ),
  objc_opt_self: hostFunction([id], id, (guest, object) =>
    plainClassOf(guest, object, "self") ? object : send(guest, object, "self", [], id),
  ),
  objc_opt_class: hostFunction([id], objcClass, (guest, object) => {
    const cls = plainClassOf(guest, object, "class");
    return cls ? (cls.isMeta ? object : cls.address) : send(guest, object, "class", [], objcClass);
  }),
  objc_opt_isKindOfClass: hostFunction([id, objcClass], bool, (guest, object, other) => {
    const cls = plainClassOf(guest, object, "class", "isKindOfClass:");
    return cls
      ? isSubclass(guest, cls, other)
      : send(guest, object, "isKindOfClass:", [objcClass], bool, other);
  }),
  objc_opt_respondsToSelector: hostFunction([id, sel], bool, (guest, object, selector) => {
    const cls = plainClassOf(guest, object, "class", "respondsToSelector:");
    return cls && selector !== 0
      ? probeResponds(guest, cls, selectors(guest).nameOf(selector))
      : send(guest, object, "respondsToSelector:", [sel], bool, selector);
  }),
  _objc_rootAlloc: hostFunction([objcClass], id, (guest, cls) => rootAlloc(guest, classAt(guest, cls))),
  _objc_rootAllocWithZone: hostFunction([objcClass, ptr], id, (guest, cls) =>
    instantiate(guest, classAt(guest, cls)),
  ),
  _objc_rootInit: hostFunction([id], id, (_, object) => object),
};
