// `any P`: a value of any type that conforms, with that type and its witness tables.
import { type Address, type Guest, type GuestTask, guestState, unmodelled } from "@premain/phase/guest";
import { Kind, kindOf, type Type } from "../abi/layout.ts";
import { allocateBox, projectBox } from "../objects/allocation.ts";
import { release } from "../objects/references.ts";
import { isClassBound, type Protocol } from "../protocols/protocols.ts";
import { innerType, unique, uniqueByWords } from "./structural.ts";
import { createMetadata, setValues } from "./system-types.ts";
import { BUFFER_SIZE, isInline, layoutOf } from "./type-layout.ts";
import { plainPointer, pointerInhabitants, strongReference } from "./value-models.ts";
import { copyBuffer, copyValue, destroyValue, projectBuffer, type ValueModel } from "./values.ts";

export interface Existential {
  readonly protocols: readonly Protocol[];
  readonly superclass: Type;
  /** A buffer and a type, an object, or an error's box. Witness tables follow the first two. */
  readonly representation: "opaque" | "class" | "error";
  readonly tableCount: number;
}

const Flag = { error: 0x100_0000, superclass: 0x4000_0000, notClassBound: 0x8000_0000 } as const;

const existentials = guestState(() => new Map<Type, Existential>());

export function existentialOf(guest: Guest, type: Type): Existential | undefined {
  return existentials(guest).get(type);
}

export function opaqueValues(guest: Guest, tableCount: number): ValueModel {
  const typeIn = (container: Address): Type => guest.memory.pointer(container + BUFFER_SIZE);
  return {
    size: BUFFER_SIZE + 8 + 8 * tableCount,
    alignment: 8,
    inhabitants: pointerInhabitants(guest, BUFFER_SIZE),
    owner: {
      *copy(to, from) {
        yield* copyBuffer(guest, typeIn(from), to, from);
      },
      destroy: (container) =>
        isInline(layoutOf(guest, typeIn(container)))
          ? destroyValue(guest, typeIn(container), container)
          : release(guest, guest.memory.pointer(container)),
    },
  };
}

export function existentialType(
  guest: Guest,
  protocols: readonly Protocol[],
  anyObject = false,
  superclass: Type = 0,
): Type {
  const classBound = anyObject || protocols.some((protocol) => isClassBound(guest, protocol));
  return unique(guest, `any ${protocols.map(({ key }) => key)} ${classBound} ${superclass}`, () => {
    const isError = !classBound && protocols.length === 1 && protocols[0].name === "Swift.Error";
    const representation = isError ? "error" : classBound ? "class" : "opaque";
    const tableCount = protocols.filter(({ origin }) => origin !== "objc").length;
    const flags =
      tableCount +
      (isError ? Flag.error : 0) +
      (superclass ? Flag.superclass : 0) +
      (classBound ? 0 : Flag.notClassBound);
    const type = createMetadata(guest, [
      Kind.existential,
      flags + protocols.length * 2 ** 32,
      ...(superclass ? [superclass] : []),
      ...protocols.map(({ address, origin }) => address + Number(origin === "objc")),
    ]);
    const words = isError ? 1 : 1 + tableCount;
    setValues(
      guest,
      type,
      representation === "opaque" ? opaqueValues(guest, tableCount) : strongReference(guest, words),
    );
    existentials(guest).set(type, { protocols, superclass, representation, tableCount });
    return type;
  });
}

export function anyType(guest: Guest): Type {
  return existentialType(guest, []);
}

export function anyObjectType(guest: Guest): Type {
  return existentialType(guest, [], true);
}

/** `any P.Type`: a type, and its witness tables. */
export function existentialMetatype(guest: Guest, instance: Type): Type {
  const isNested = kindOf(guest, instance) === Kind.existentialMetatype;
  const { tableCount } =
    existentialOf(guest, isNested ? innerType(guest, instance) : instance) ??
    unmodelled("a Swift existential metatype that is nested this deep");
  return uniqueByWords(guest, [Kind.existentialMetatype, instance, tableCount], () =>
    plainPointer(guest, 1 + tableCount),
  );
}

export interface TypedValue {
  readonly type: Type;
  readonly value: Address;
}

export function openContainer(guest: Guest, container: Address): TypedValue {
  const type = guest.memory.pointer(container + BUFFER_SIZE);
  return { type, value: projectBuffer(guest, type, container) };
}

/** Initializes an opaque existential, apart from its witness tables, with a copy of a value. */
export function fillContainer(guest: Guest, container: Address, { type, value }: TypedValue): GuestTask {
  const { memory } = guest;
  memory.setPointer(container + BUFFER_SIZE, type);
  if (isInline(layoutOf(guest, type))) return copyValue(guest, type, container, value);
  memory.setPointer(container, allocateBox(guest, type));
  return copyValue(guest, type, projectBox(guest, memory.pointer(container)), value);
}
