// `is`, `as?` and `as!`, by the rules of Swift's "Dynamic Casting Behavior".
import {
  type Address,
  abort,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  type HostFunction,
  hex,
  hostFunction,
  id,
  objcRuntime,
  ptr,
  sizeT,
  uint,
  uint8,
  unmodelled,
} from "@premain/phase/guest";
import { readWords, writeWords } from "../abi/convention.ts";
import { isClassType, isMetatype, Kind, kindOf, type Type } from "../abi/layout.ts";
import { isSubtype } from "../metadata/classes.ts";
import { type Existential, existentialOf, fillContainer, type TypedValue } from "../metadata/existentials.ts";
import { typeName } from "../metadata/names.ts";
import {
  apparentType,
  innerType,
  isClassObject,
  metatype,
  tupleElements,
  typeOfClass,
  typeOfObject,
} from "../metadata/structural.ts";
import { argumentsOf, systemInstance } from "../metadata/system-types.ts";
import { BUFFER_SIZE } from "../metadata/type-layout.ts";
import { copyValue, destroyValue, payloadCase, setPayloadCase } from "../metadata/values.ts";
import { release, retain } from "../objects/references.ts";
import { conformance } from "../protocols/conformances.ts";
import { protocolAt, systemProtocol } from "../protocols/protocols.ts";
import {
  boxedValue,
  bridge,
  bridgeIfBridgeable,
  castObject,
  innermost,
  isAnyHashable,
  unbridge,
  withContents,
  withObject,
  wrapHashable,
} from "./bridging.ts";
import { boxError, boxedError } from "./errors.ts";

const Flag = { unconditional: 1, takeOnSuccess: 2, destroyOnFailure: 4 } as const;

/** The witness tables with which a type can be in the existential. */
function* tablesFor(
  guest: Guest,
  type: Type,
  { protocols, superclass, representation }: Existential,
): GuestTask<Address[] | undefined> {
  if (
    (representation === "class" && !isClassType(guest, type)) ||
    (superclass && !isSubtype(guest, type, superclass))
  )
    return undefined;
  const tables: Address[] = [];
  for (const protocol of protocols) {
    const table = yield* conformance(guest, type, protocol);
    if (table === 0) return undefined;
    if (protocol.origin !== "objc") tables.push(table);
  }
  return tables;
}

function* toExistential(
  guest: Guest,
  to: Address,
  target: Existential,
  source: TypedValue,
): GuestTask<boolean> {
  const tables = yield* tablesFor(guest, source.type, target);
  if (!tables) return false;
  if (target.representation === "opaque") {
    yield* fillContainer(guest, to, source);
    writeWords(guest, to + BUFFER_SIZE + 8, tables);
  } else if (target.representation === "error")
    writeWords(guest, to, [yield* boxError(guest, source, tables[0])]);
  else writeWords(guest, to, [retain(guest, guest.memory.pointer(source.value)), ...tables]);
  return true;
}

function* toMetatype(guest: Guest, to: Address, target: Type, type: Type): GuestTask<boolean> {
  const instance = innerType(guest, target);
  const existential = kindOf(guest, target) === Kind.existentialMetatype && existentialOf(guest, instance);
  const tables = existential
    ? yield* tablesFor(guest, type, existential)
    : isSubtype(guest, type, instance) && [];
  if (tables) writeWords(guest, to, [type, ...tables]);
  return !!tables;
}

/** A label may be added or dropped, but not changed. */
function* toTuple(guest: Guest, to: Address, target: Type, { type, value }: TypedValue): GuestTask<boolean> {
  const [from, into] = [tupleElements(guest, type), tupleElements(guest, target)];
  if (
    from.length !== into.length ||
    from.some(({ label }, index) => label && into[index].label && label !== into[index].label)
  )
    return false;
  for (const [index, element] of into.entries()) {
    if (
      yield* tryCast(guest, to + element.offset, element.type, {
        type: from[index].type,
        value: value + from[index].offset,
      })
    )
      continue;
    for (const done of into.slice(0, index)) yield* destroyValue(guest, done.type, to + done.offset);
    return false;
  }
  return true;
}

/** The casts that need nothing unwrapped or bridged. */
function* castDirectly(guest: Guest, to: Address, target: Type, source: TypedValue): GuestTask<boolean> {
  const { type, value } = source;
  const [from, into] = [kindOf(guest, type), kindOf(guest, target)];
  if (type === target || (isClassType(guest, target) && isSubtype(guest, type, target))) {
    yield* copyValue(guest, target, to, value);
    return true;
  }
  const existential = existentialOf(guest, target);
  if (existential) return yield* toExistential(guest, to, existential, source);
  if (isMetatype(into)) {
    if (isMetatype(from)) return yield* toMetatype(guest, to, target, guest.memory.pointer(value));
    const isType = isClassType(guest, type) && isClassObject(guest, guest.memory.pointer(value));
    return isType && (yield* toMetatype(guest, to, target, typeOfClass(guest, guest.memory.pointer(value))));
  }
  if (into === Kind.tuple) return from === into && (yield* toTuple(guest, to, target, source));
  if ((into === Kind.function && from === into) || (into === Kind.foreignClass && isClassType(guest, type)))
    unmodelled(`a cast from ${typeName(guest, type, true)} to ${typeName(guest, target, true)}`);
  if (isAnyHashable(guest, target) && from !== Kind.optional) {
    const base = (isClassType(guest, type) && boxedValue(guest, guest.memory.pointer(value))) || source;
    if (!(yield* conformance(guest, base.type, systemProtocol("Swift.Hashable")))) return false;
    yield* wrapHashable(guest, to, base);
    return true;
  }
  const model = systemInstance(guest, target)?.model;
  return (
    !!model?.convert &&
    model === systemInstance(guest, type)?.model &&
    (yield* model.convert(guest, to, target, value, type))
  );
}

function* castFromObject(guest: Guest, to: Address, target: Type, object: Address): GuestTask<boolean> {
  const boxed = boxedValue(guest, object) ?? boxedError(guest, object);
  if (boxed) return yield* tryCast(guest, to, target, boxed);
  return !isClassType(guest, target) && (yield* unbridge(guest, to, target, object));
}

function* castThroughObject(guest: Guest, to: Address, target: Type, source: TypedValue): GuestTask<boolean> {
  const existential = existentialOf(guest, target);
  const isAnyObject =
    existential?.representation === "class" && existential.protocols.length === 0 && !existential.superclass;
  const object = yield* (isAnyObject ? bridge : bridgeIfBridgeable)(guest, source);
  const succeeded =
    object !== 0 && (yield* withObject(guest, object, (bridged) => castDirectly(guest, to, target, bridged)));
  yield* release(guest, object);
  return succeeded;
}

function* castContents(guest: Guest, to: Address, target: Type, source: TypedValue): GuestTask<boolean> {
  const { type, value } = source;
  if (yield* castDirectly(guest, to, target, source)) return true;
  const [wrapped] = kindOf(guest, type) === Kind.optional ? argumentsOf(guest, type) : [];
  const isNil = wrapped !== undefined && (yield* payloadCase(guest, wrapped, value, 1)) !== 0;
  if (wrapped !== undefined && !isNil) return yield* tryCast(guest, to, target, { type: wrapped, value });
  if (kindOf(guest, target) === Kind.optional) {
    const [inner] = argumentsOf(guest, target);
    const succeeded = isNil || (yield* tryCast(guest, to, inner, source));
    if (succeeded) yield* setPayloadCase(guest, inner, to, Number(isNil), 1);
    return succeeded;
  }
  if (isClassType(guest, type)) return yield* castFromObject(guest, to, target, guest.memory.pointer(value));
  if (isAnyHashable(guest, type))
    return yield* castFromAnyHashable(guest, to, target, innermost(guest, source));
  const wantsObject = isClassType(guest, target) || existentialOf(guest, target)?.representation === "class";
  return wantsObject && (yield* castThroughObject(guest, to, target, source));
}

/** In an `AnyHashable` a number is of any type that can hold it. */
function* castFromAnyHashable(guest: Guest, to: Address, target: Type, base: TypedValue): GuestTask<boolean> {
  if (yield* tryCast(guest, to, target, base)) return true;
  const object = objcRuntime(guest).autorelease(yield* bridgeIfBridgeable(guest, base));
  return object !== 0 && (yield* castObject(guest, to, target, object));
}

/** Initializes `to` with a copy, and leaves the source as it is. */
export function tryCast(guest: Guest, to: Address, target: Type, source: TypedValue): GuestTask<boolean> {
  if (source.type === target) return castDirectly(guest, to, target, source);
  return withContents(guest, source, (contents) => castContents(guest, to, target, contents));
}

export function abortCast(guest: Guest, type: Type, target: Type): never {
  const [from, into] = [type, target].map((each) => `'${typeName(guest, each, true)}' (${hex(each)})`);
  return abort(`Could not cast value of type ${from} to ${into}.`);
}

/** A cast of an object or a type, and its twin that aborts. `types` gives what the source is and what it must be. */
function castPair(
  name: string,
  types: (guest: Guest, source: Address, target: Address) => [Type, Type],
): Exports {
  const cast = (isForced: boolean): HostFunction =>
    hostFunction([ptr, ptr], ptr, (guest, source, target) => {
      if (source === 0) return 0;
      const [type, wanted] = types(guest, source, target);
      return isSubtype(guest, type, wanted) ? source : isForced ? abortCast(guest, type, wanted) : 0;
    });
  return { [name]: cast(false), [`${name}Unconditional`]: cast(true) };
}

function protocolCast(isForced: boolean): HostFunction {
  return hostFunction([id, sizeT, ptr], id, function* (guest, object, count, list) {
    for (const protocol of readWords(guest, list, count)) {
      if (yield* objcRuntime(guest).send(object, "conformsToProtocol:", [id], bool, protocol)) continue;
      if (!isForced) return 0;
      abort(
        `Could not cast value of type '${typeName(guest, typeOfObject(guest, object), true)}' to '${protocolAt(guest, protocol + 1).name}'.`,
      );
    }
    return object;
  });
}

/** `type(of:)`. */
function* dynamicType(guest: Guest, value: Address, type: Type, opens: number): GuestTask<Type> {
  const kind = kindOf(guest, type);
  if (isMetatype(kind)) return metatype(guest, guest.memory.pointer(value));
  if (kind === Kind.class || kind === Kind.objcClassWrapper)
    return yield* apparentType(guest, guest.memory.pointer(value));
  if (kind !== Kind.existential || !(opens & 1)) return type;
  return yield* withContents(guest, { type, value }, (contents) =>
    dynamicType(guest, contents.value, contents.type, opens),
  );
}

export const castFunctions: Exports = {
  swift_dynamicCast: hostFunction(
    [ptr, ptr, ptr, ptr, uint],
    bool,
    function* (guest, to, value, type, target, flags) {
      const succeeded = yield* tryCast(guest, to, target, { type, value });
      if (!succeeded && flags & Flag.unconditional)
        abortCast(guest, innermost(guest, { type, value }).type, target);
      if (flags & (succeeded ? Flag.takeOnSuccess : Flag.destroyOnFailure))
        yield* destroyValue(guest, type, value);
      return succeeded;
    },
  ),
  ...castPair("swift_dynamicCastClass", (guest, object, type) => [typeOfObject(guest, object), type]),
  ...castPair("swift_dynamicCastUnknownClass", (guest, object, type) => [typeOfObject(guest, object), type]),
  ...castPair("swift_dynamicCastObjCClass", (guest, object, cls) => [
    typeOfObject(guest, object),
    typeOfClass(guest, cls),
  ]),
  ...castPair("swift_dynamicCastMetatype", (_, type, target) => [type, target]),
  ...castPair("swift_dynamicCastObjCClassMetatype", (guest, cls, target) => [
    typeOfClass(guest, cls),
    typeOfClass(guest, target),
  ]),
  swift_dynamicCastObjCProtocolConditional: protocolCast(false),
  swift_dynamicCastObjCProtocolUnconditional: protocolCast(true),
  swift_getDynamicType: hostFunction([ptr, ptr, uint8], ptr, dynamicType),
};
