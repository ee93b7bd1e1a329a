import {
  type Address,
  type ClassModel,
  type Guest,
  guestState,
  type HostFunction,
  hex,
  type Methods,
} from "@premain/phase/guest";
import { flushSelector, rememberSearch } from "./caches.ts";
import { encodeSignature } from "./encodings.ts";
import { allocatePointers, MethodField, patchPointer, storedMethods } from "./layout.ts";
import { fatal } from "./reporting.ts";
import type { Method, MethodList, RuntimeClass } from "./runtime-class.ts";
import { selectors } from "./selectors.ts";
import { classModels } from "./system-classes.ts";
import { ALLOCATION, REFLECTION } from "./system-names.ts";

const state = guestState(() => ({
  modelTables: new Map<ClassModel, Methods>(),
  /** The methods that the program has been handed. */
  byHandle: new Map<Address, Method>(),
}));

function tableOf(guest: Guest, model: ClassModel): Methods {
  const { modelTables } = state(guest);
  const table = modelTables.get(model) ?? model.methods?.() ?? {};
  modelTables.set(model, table);
  return table;
}

export function methodsIn(guest: Guest, owner: RuntimeClass, list: MethodList): readonly Method[] {
  list.methods ??= storedMethods(guest.memory, list.address).map(({ name, imp, types, handle }) => ({
    name,
    owner,
    source: list.source,
    imp,
    types,
    handle,
    model: undefined,
    builtIn: false,
  }));
  return list.methods;
}

/** The method that a class itself has, categories included. */
export function ownMethod(guest: Guest, cls: RuntimeClass, name: string): Method | undefined {
  if (cls.methodLists.length > 0 && !cls.winners) {
    const methods = cls.methodLists.flatMap((list) => methodsIn(guest, cls, list));
    cls.winners = new Map(methods.reverse().map((method) => [method.name, method]));
  }
  return cls.winners?.get(name) ?? (cls.isSystem ? systemMethod(guest, cls, name) : undefined);
}

function systemMethod(guest: Guest, cls: RuntimeClass, name: string): Method | undefined {
  const known = cls.systemMethods?.get(name);
  if (known) return known;
  const key = cls.signed(name);
  const model = cls.identity.models.findLast((candidate) => key in tableOf(guest, candidate));
  if (!model) return undefined;
  const method = addSystemMethod(guest, cls, name, tableOf(guest, model)[key]);
  method.builtIn = model.name === "NSObject" && model.category === undefined;
  return method;
}

/** Without a `model`, the method can be found and swizzled, and calling it stops the launch. */
export function addSystemMethod(
  guest: Guest,
  owner: RuntimeClass,
  name: string,
  model?: HostFunction,
): Method {
  const label = owner.describe(name);
  const imp = model ? guest.addFunction(label, model) : guest.addUnmodelled(label);
  const method: Method = { name, owner, source: "system", imp, types: 0, handle: 0, model, builtIn: false };
  owner.systemMethods ??= new Map();
  owner.systemMethods.set(name, method);
  if (!model) flushSelector(guest, name);
  return method;
}

/** All of a class's own methods. One that a category overrides comes after the category's. */
export function allMethods(guest: Guest, cls: RuntimeClass): Method[] {
  for (const model of cls.identity.models) {
    for (const key of Object.keys(tableOf(guest, model))) systemMethod(guest, cls, key.slice(1));
  }
  return [
    ...cls.methodLists.flatMap((list) => methodsIn(guest, cls, list)),
    ...(cls.systemMethods?.values() ?? []),
  ];
}

/** The method that a message would run, without asking the class to resolve one. */
export function findMethod(guest: Guest, cls: RuntimeClass, name: string): Method | undefined {
  const remembered = cls.found?.get(name);
  if (remembered || cls.found?.has(name)) return remembered;
  const method = search(guest, cls, name);
  rememberSearch(guest, cls, name, method);
  return method;
}

function search(guest: Guest, start: RuntimeClass, name: string): Method | undefined {
  classModels(guest);
  let placeholder: RuntimeClass | undefined;
  for (let cls: RuntimeClass | undefined = start; cls; cls = cls.superclass) {
    const method = ownMethod(guest, cls, name);
    if (method) {
      // The real class behind a placeholder probably overrides NSObject's method, which must not stand in for it.
      const inheritable = start.isMeta ? !ALLOCATION.has(name) : REFLECTION.has(name);
      return placeholder && method.source === "system" && !inheritable
        ? addSystemMethod(guest, placeholder, name)
        : method;
    }
    if (cls.identity.origin === "placeholder") placeholder ??= cls;
  }
  return undefined;
}

/** Whether the runtime may do a message's work itself, because nothing has overridden or swizzled NSObject's method. */
export function usesBuiltIn(guest: Guest, cls: RuntimeClass, name: string): boolean {
  return findMethod(guest, cls, name)?.builtIn === true;
}

export function addMethod(
  guest: Guest,
  owner: RuntimeClass,
  name: string,
  imp: Address,
  types: Address,
): void {
  const method: Method = {
    name,
    owner,
    source: "added",
    imp,
    types,
    handle: 0,
    model: undefined,
    builtIn: false,
  };
  owner.methodLists.unshift({ address: 0, source: "added", methods: [method] });
  owner.winners?.set(name, method);
  flushSelector(guest, name);
}

const isRelative = (handle: Address): boolean => handle % 2 === 1;

export function setImplementation(guest: Guest, method: Method, imp: Address): void {
  const handle = handleOf(guest, method);
  method.imp = imp;
  method.builtIn = false;
  // A relative list is in read-only text, and has no room for an address.
  if (!isRelative(handle)) patchPointer(guest.memory, handle + MethodField.imp, imp);
  flushSelector(guest, method.name);
}

export function typesOf(guest: Guest, method: Method): Address {
  if (method.types === 0 && method.source === "system") {
    // An encoding that is not known can be passed along, as swizzling does, but not read.
    method.types = method.model
      ? guest.heap.allocateString(encodeSignature(method.model))
      : guest.addUnmodelled(`the type encoding of ${method.owner.describe(method.name)}`);
  }
  return method.types;
}

/** The `Method` value that the program sees. */
export function handleOf(guest: Guest, method: Method): Address {
  const { byHandle } = state(guest);
  if (byHandle.get(method.handle) === method) return method.handle;
  const selector = selectors(guest).register(method.name);
  if (method.handle === 0)
    method.handle = allocatePointers(guest, [selector, typesOf(guest, method), method.imp]);
  else if (!isRelative(method.handle)) patchPointer(guest.memory, method.handle + MethodField.name, selector);
  byHandle.set(method.handle, method);
  return method.handle;
}

export function methodAt(guest: Guest, handle: Address): Method {
  return (
    state(guest).byHandle.get(handle) ??
    fatal(guest, `${hex(handle)} is not a Method that the runtime gave out`)
  );
}
