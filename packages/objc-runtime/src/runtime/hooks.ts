import { type Address, type Guest, guestState, type HostFunction } from "@premain/phase/guest";

export type HookName =
  | "getClass"
  | "getImageName"
  | "lazyClassNamer"
  | "enumerationMutation"
  | "forward"
  | "exceptionPreprocessor"
  | "uncaughtException";

/** The functions that the program or Foundation has put in place of the runtime's own. */
export const hooks: (guest: Guest) => Map<HookName, Address> = guestState(() => new Map());

/** Gives the hook that it replaces. A caller chains to that, so the first gets `standard`, the runtime's own. */
export function replaceHook(guest: Guest, name: HookName, hook: Address, standard: HostFunction): Address {
  const previous = hooks(guest).get(name) ?? guest.addFunction(`_objc_default_${name}`, standard);
  hooks(guest).set(name, hook);
  return previous;
}
