import {
  type Address,
  bool,
  type ClassModel,
  type CType,
  double,
  float,
  foundation,
  type Guest,
  type GuestTask,
  id,
  long,
  type Methods,
  method,
  objcRuntime,
  ptr,
} from "@premain/phase/guest";
import { accessors } from "./accessors.ts";
import { ask, send } from "./messages.ts";
import { assign, copyProperties, type PropertyTable, words } from "./properties.ts";

export interface ClassDefinition {
  readonly protocols?: readonly string[];
  readonly properties?: PropertyTable;
  /** `value`: a copy has the same stored properties. `self`: instances never change, so a copy is the original. */
  readonly copies?: "value" | "self";
  /** The part of `initWithCoder:` that the properties' nib keys do not cover. It runs after them. */
  readonly decode?: (guest: Guest, self: Address, coder: Address) => GuestTask;
  /** These replace the generated accessors of the same name. */
  readonly methods?: () => Methods;
}

function decodingSelector(type: CType<unknown>): string {
  if (type === bool) return "decodeBoolForKey:";
  if (type === long) return "decodeInt64ForKey:";
  if (type === double || type === float) return "decodeDoubleForKey:";
  const structName = /^\{(\w+)=/.exec(type.encoding)?.[1];
  return `decode${structName ?? "Object"}ForKey:`;
}

/** Gives `undefined` when the archive lacks the key. */
export function* decodeValue<T>(
  guest: Guest,
  coder: Address,
  key: string,
  type: CType<T>,
): GuestTask<T | undefined> {
  const keyString = foundation(guest).constantString(key);
  if (!(yield* send(guest, coder, "containsValueForKey:", [id], bool, keyString))) return undefined;
  const carrier = (type === float ? double : type) as CType<T>;
  return yield* send(guest, coder, decodingSelector(type), [id], carrier, keyString);
}

export function decodeObject(guest: Guest, coder: Address, key: string): GuestTask<Address> {
  return ask(guest, coder, "decodeObjectForKey:", foundation(guest).constantString(key));
}

export function* decodeItems(guest: Guest, coder: Address, key: string): GuestTask<Address[]> {
  return yield* foundation(guest).itemsOf(yield* decodeObject(guest, coder, key));
}

function* decodeProperties(guest: Guest, self: Address, coder: Address, table: PropertyTable): GuestTask {
  for (const [name, property] of Object.entries(table)) {
    if (property.nibKey === undefined) continue;
    const isOpposite = property.nibKey.startsWith("!");
    const decoded = yield* decodeValue(
      guest,
      coder,
      property.nibKey.slice(Number(isOpposite)),
      property.type,
    );
    if (decoded !== undefined) yield* assign(guest, self, name, property, isOpposite ? !decoded : decoded);
  }
}

function generatedMethods(
  name: string,
  superclass: string,
  { properties = {}, copies, decode }: ClassDefinition,
): Methods {
  const methods = accessors(properties);
  if (decode || Object.values(properties).some(({ nibKey }) => nibKey !== undefined)) {
    methods["-initWithCoder:"] = method([id], id, function* (guest, self, coder) {
      const objc = objcRuntime(guest);
      if (objc.methodTypes(objc.getClass(superclass), "initWithCoder:") !== undefined)
        yield* objc.sendSuper(self, name, "initWithCoder:", [id], id, coder);
      yield* decodeProperties(guest, self, coder, properties);
      if (decode) yield* decode(guest, self, coder);
      return self;
    });
  }
  if (copies !== undefined) {
    methods["-copyWithZone:"] = method([ptr], id, (guest, self) => {
      const objc = objcRuntime(guest);
      if (copies === "self") return objc.retain(self);
      const copy = objc.createInstance(objc.classOf(self));
      copyProperties(guest, self, copy);
      return copy;
    });
  }
  return methods;
}

export function modelClass(name: string, superclass: string, definition: ClassDefinition = {}): ClassModel {
  return {
    name,
    superclass,
    protocols: [...(definition.protocols ?? []), ...(definition.copies ? ["NSCopying"] : [])],
    methods: () => ({ ...generatedMethods(name, superclass, definition), ...definition.methods?.() }),
  };
}

export function category(name: string, categoryName: string, methods: () => Methods): ClassModel {
  return { name, category: categoryName, methods };
}

/** Classes that add nothing to their superclass, such as the private ones that nibs name. */
export function plainSubclasses(superclass: string, names: string): ClassModel[] {
  return words(names).map((name) => modelClass(name, superclass));
}
