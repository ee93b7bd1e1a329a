import {
  type Address,
  type Arguments,
  bool,
  type CType,
  type CTypes,
  type Guest,
  type GuestTask,
  id,
  loader,
  sel,
} from "@premain/phase/guest";
import { classOf } from "./classes.ts";
import { initialize } from "./initialize.ts";
import { findMethod } from "./methods.ts";
import { sendDeferredRetains } from "./references.ts";
import type { Method, RuntimeClass } from "./runtime-class.ts";
import { selectors } from "./selectors.ts";

/** A class's method, once the class has had its chance to add one in `+resolveInstanceMethod:` or its twin. */
export function* resolveMethod(guest: Guest, cls: RuntimeClass, name: string): GuestTask<Method | undefined> {
  const existing = findMethod(guest, cls, name);
  if (existing) return existing;
  const resolverName = cls.isMeta ? "resolveClassMethod:" : "resolveInstanceMethod:";
  const resolver = findMethod(guest, cls.meta, resolverName);
  if (!resolver || resolver.builtIn) return undefined;
  yield* send(guest, cls.base.address, resolverName, [sel], bool, selectors(guest).register(name));
  return findMethod(guest, cls, name);
}

export function forwardingAddress(guest: Guest): Address {
  return loader(guest).systemSymbol("_objc_msgForward");
}

/** Where a message goes. While `+initialize` runs nothing is cached, so that other threads come here and wait. */
export function* implementationFor(
  guest: Guest,
  cls: RuntimeClass,
  name: string,
): GuestTask<{ imp: Address; cacheable: boolean }> {
  if (!cls.identity.initialized) yield* initialize(guest, cls);
  if (name === "release") yield* sendDeferredRetains(guest);
  const method = findMethod(guest, cls, name) ?? (yield* resolveMethod(guest, cls, name));
  const imp = method?.imp ?? forwardingAddress(guest);
  // The program's own -release must come through here each time, for the retains that are owed before it.
  const ownRelease = name === "release" && !method?.builtIn;
  return { imp, cacheable: cls.identity.initialized && !ownRelease };
}

/** Sends a message whose search starts at `cls`. */
export function* sendFrom<const P extends CTypes, R>(
  guest: Guest,
  cls: RuntimeClass,
  receiver: Address,
  name: string,
  parameters: P,
  returns: CType<R>,
  ...args: Arguments<P>
): GuestTask<R> {
  const { imp } = yield* implementationFor(guest, cls, name);
  const selector = selectors(guest).register(name);
  return yield* guest.call<CTypes, R>(imp, [id, sel, ...parameters], returns, receiver, selector, ...args);
}

export function* send<const P extends CTypes, R>(
  guest: Guest,
  receiver: Address,
  name: string,
  parameters: P,
  returns: CType<R>,
  ...args: Arguments<P>
): GuestTask<R> {
  if (receiver === 0) return returns.read(new DataView(new ArrayBuffer(returns.size)), 0);
  return yield* sendFrom(guest, classOf(guest, receiver), receiver, name, parameters, returns, ...args);
}
