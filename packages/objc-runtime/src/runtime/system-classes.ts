import { mangledSwiftName } from "@premain/phase";
import { type Address, type ClassModel, type Guest, guestState, loader } from "@premain/phase/guest";
import { flushAllCaches } from "./caches.ts";
import { classAt, classTable, createClass, instanceSize, setSuperclass } from "./classes.ts";
import { ReadOnlyField } from "./layout.ts";
import type { RuntimeClass } from "./runtime-class.ts";

/** The system's root classes. Any other class with no model is taken to be a direct subclass of NSObject. */
const ROOT_CLASSES = ["NSObject", "NSProxy", "_TtCs12_SwiftObject", "SwiftObject"];

const state = guestState(() => ({
  librariesRead: 0,
  /** Definitions and categories by class name, in the order of loading. */
  models: new Map<string, ClassModel[]>(),
  built: new Map<string, RuntimeClass>(),
  /** The install name that a bind expected each class in. */
  libraries: new Map<string, string>(),
}));

/** The class models that are loaded. Those that a `dlopen` has brought extend the classes that are already built. */
export function classModels(guest: Guest): ReadonlyMap<string, readonly ClassModel[]> {
  const current = state(guest);
  const libraries = loader(guest).models;
  if (current.librariesRead === libraries.length) return current.models;
  const fresh = libraries.slice(current.librariesRead).flatMap(({ classes = [] }) => classes);
  current.librariesRead = libraries.length;
  for (const model of fresh)
    current.models.set(model.name, [...(current.models.get(model.name) ?? []), model]);
  for (const name of new Set(fresh.map((model) => model.name))) {
    const cls = current.built.get(name);
    if (cls) extend(guest, cls, current.models.get(name) ?? []);
  }
  return current.models;
}

function definitionIn(models: readonly ClassModel[] = []): ClassModel | undefined {
  return models.findLast(({ category }) => category === undefined);
}

function extend(guest: Guest, cls: RuntimeClass, models: readonly ClassModel[]): void {
  const definition = definitionIn(models);
  cls.identity.models = models;
  if (definition && cls.identity.origin === "placeholder") {
    const superclass = superclassFor(guest, definition);
    const size = Math.max(
      8,
      definition.instanceSize ?? 0,
      superclass ? instanceSize(guest.memory, superclass) : 0,
    );
    cls.identity.origin = "model";
    setSuperclass(guest, cls, superclass);
    guest.memory.setU32(cls.readOnly + ReadOnlyField.instanceSize, size);
  }
  // What the program has been handed stays, since it may have swizzled it.
  for (const { systemMethods } of [cls, cls.meta]) {
    for (const method of systemMethods?.values() ?? [])
      if (method.handle === 0) systemMethods?.delete(method.name);
  }
  flushAllCaches(guest);
}

function superclassFor(guest: Guest, { superclass }: ClassModel): RuntimeClass | undefined {
  return superclass === undefined ? undefined : systemClass(guest, superclass);
}

/** The system's class of this name: built from its model, or else as a placeholder. `at` is where to build it. */
export function systemClass(guest: Guest, name: string, at?: Address): RuntimeClass {
  const models = classModels(guest).get(name);
  const { built } = state(guest);
  const existing = built.get(name);
  // Instances already point to `at`, so a class that was built elsewhere gets a namesake there.
  if (existing)
    return at ? createClass(guest, { name, superclass: existing, origin: "model", at }) : existing;
  const definition = definitionIn(models);
  const model = definition ?? { name, superclass: ROOT_CLASSES.includes(name) ? undefined : "NSObject" };
  const cls = createClass(guest, {
    name,
    superclass: superclassFor(guest, model),
    origin: definition ? "model" : "placeholder",
    instanceSize: model.instanceSize,
    at,
  });
  cls.identity.models = models ?? [];
  built.set(name, cls);
  return cls;
}

/** Whether the class has a model, or something has already needed a placeholder for it. */
export function isSystemClassName(guest: Guest, name: string): boolean {
  return definitionIn(classModels(guest).get(name)) !== undefined || state(guest).built.has(name);
}

export function allSystemClasses(guest: Guest): RuntimeClass[] {
  const names = new Set([...classModels(guest).keys(), ...state(guest).built.keys()]);
  return [...names].filter((name) => isSystemClassName(guest, name)).map((name) => systemClass(guest, name));
}

/** The class of this name, realized, among those that are known to exist. The system's come first, as they load first. */
export function classNamed(guest: Guest, name: string): RuntimeClass | undefined {
  if (isSystemClassName(guest, name)) return systemClass(guest, name);
  const { named } = classTable(guest);
  const address = named.get(name) ?? named.get(mangledSwiftName(name));
  return address === undefined ? undefined : classAt(guest, address);
}

/** A system class that a bind names, and the install name that it expects the class in. */
export function boundClass(guest: Guest, name: string, library: string): RuntimeClass {
  state(guest).libraries.set(name, library);
  return systemClass(guest, name);
}

/** The install name of the library that the program expects a system class in, if it binds to the class. */
export function libraryOfClass(guest: Guest, name: string): string | undefined {
  return state(guest).libraries.get(name);
}
