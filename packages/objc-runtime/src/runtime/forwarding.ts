import type { Diagnostic } from "@premain/phase";
import {
  type Address,
  assume,
  type Guest,
  type GuestTask,
  guestState,
  hex,
  type InvocationForwarder,
  id,
  loader,
  none,
  sel,
  unmodelled,
} from "@premain/phase/guest";
import { classOf } from "./classes.ts";
import { hooks } from "./hooks.ts";
import { send } from "./messaging.ts";
import { findMethod } from "./methods.ts";
import { possibleOwner } from "./probes.ts";
import { fatal } from "./reporting.ts";
import { selectors } from "./selectors.ts";

/** Foundation's part in forwarding. */
export const forwarders: (guest: Guest) => { invocation?: InvocationForwarder } = guestState(() => ({}));

const FORWARDING_METHODS = ["forwardingTargetForSelector:", "forwardInvocation:"];

/** `_objc_msgForward`: what happens to a message that has no method. */
export function* forward(guest: Guest, receiver: Address, selector: Address): GuestTask {
  const handler = hooks(guest).get("forward");
  if (handler) yield* guest.jump(handler);
  const { registers } = guest;
  const saved = registers.save();
  const name = selectors(guest).nameOf(selector);
  const cls = classOf(guest, receiver);
  const owner = possibleOwner(cls, name);
  if (owner) {
    const overrides = FORWARDING_METHODS.flatMap((hook) => findMethod(guest, cls, hook) ?? []).filter(
      // A method that the program has asked for may have been swizzled.
      (method) => method.source !== "system" || method.handle !== 0 || method.owner.name !== "NSObject",
    );
    if (overrides.length === 0) stopIfUnmodelled(guest, receiver, name);
    if (overrides.some(({ imp }) => loader(guest).imageAt(imp))) {
      assume(guest, `${owner.describe(name)} has no model, so ${cls.name} is given the chance to forward it`);
    }
  }

  if (findMethod(guest, cls, "forwardingTargetForSelector:")?.builtIn === false) {
    const target = yield* send(guest, receiver, "forwardingTargetForSelector:", [sel], id, selector);
    registers.restore(saved);
    // A class that forwards everything would otherwise pass the blame for a gap in the models to its target.
    if (target !== 0 && target !== receiver && (!owner || findMethod(guest, classOf(guest, target), name))) {
      registers.setX(0, id, target);
      yield* guest.jump(loader(guest).systemSymbol("objc_msgSend"));
    }
  }
  const { invocation } = forwarders(guest);
  if (invocation && (yield* invocation(receiver, name))) return;
  stopIfUnmodelled(guest, receiver, name);
  if (findMethod(guest, cls, "doesNotRecognizeSelector:")) {
    yield* send(guest, receiver, "doesNotRecognizeSelector:", [sel], none, selector);
  }
  abortUnrecognized(guest, receiver, name);
}

export function stopIfUnmodelled(guest: Guest, receiver: Address, name: string): void {
  const owner = possibleOwner(classOf(guest, receiver), name);
  if (!owner) return;
  const method = owner.describe(name);
  assume(
    guest,
    `${method} is assumed to be Apple's. If a category in a static library has it, link with -ObjC`,
  );
  unmodelled(method);
}

export function unrecognizedSelector(guest: Guest, receiver: Address, name: string): Diagnostic {
  const cls = classOf(guest, receiver);
  const sender = guest
    .backtrace()
    .map((address) => loader(guest).imageAt(address))
    .find((image) => image?.file);
  return {
    code: "unrecognized-selector",
    severity: "error",
    image: sender?.name,
    message: `${cls.describe(name)}: unrecognized selector sent to ${cls.isMeta ? "class" : "instance"} ${hex(receiver)}`,
    cause: `No loaded class or category gives ${cls.name} this method. A linker leaves out a static library's member that holds only categories.`,
    fix: "If a static library has the category, link with -ObjC or -force_load that library. Otherwise implement the method, or check the receiver's type.",
  };
}

export function abortUnrecognized(guest: Guest, receiver: Address, name: string): never {
  const diagnostic = unrecognizedSelector(guest, receiver, name);
  return fatal(guest, diagnostic.message, diagnostic);
}
