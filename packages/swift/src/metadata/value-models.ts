// The shapes that the system's values have.
import { type Address, type Guest, immediately } from "@premain/phase/guest";
import type { Type } from "../abi/layout.ts";
import { reference, release, retain } from "../objects/references.ts";
import { type Inhabitants, MOST_INHABITANTS, TagLayout } from "./enum-tags.ts";
import { layOutFields, layoutOf } from "./type-layout.ts";
import {
  copyValue,
  destroyValue,
  inhabitantsOf,
  moveValue,
  payloadCase,
  setPayloadCase,
  type ValueModel,
} from "./values.ts";

export function plainBytes(size: number, alignment: number = Math.min(Math.max(size, 1), 16)): ValueModel {
  return { size, alignment };
}

/** Nothing is mapped in the first 4 GiB, so the lowest addresses are spare. */
export function pointerInhabitants({ memory }: Guest, offset = 0, count = MOST_INHABITANTS): Inhabitants {
  return {
    count,
    read: (value) =>
      immediately(() => {
        const word = memory.u64(value + offset);
        return word < count ? Number(word) + 1 : 0;
      }),
    write: (value, inhabitant) => immediately(() => memory.setPointer(value + offset, inhabitant - 1)),
  };
}

/** Words that own nothing, and start with a pointer that has `spare` invalid values. */
export function plainPointer(guest: Guest, words = 1, spare = MOST_INHABITANTS): ValueModel {
  return { size: words * 8, alignment: 8, inhabitants: pointerInhabitants(guest, 0, spare) };
}

/** Words of which one is a strong reference. `pointerAt` is the one that is never null. */
export function strongReference(guest: Guest, words = 1, offset = 0, pointerAt: number = offset): ValueModel {
  const objectIn = (value: Address): Address => guest.memory.load(reference, value + offset);
  return {
    size: words * 8,
    alignment: 8,
    inhabitants: pointerInhabitants(guest, pointerAt),
    owner: {
      copy: (to) => void retain(guest, objectIn(to)),
      destroy: (value) => release(guest, objectIn(value)),
    },
  };
}

/** A byte that has `valid` values, such as a `Bool`. */
export function smallInteger({ memory }: Guest, valid: number): ValueModel {
  return {
    ...plainBytes(1),
    inhabitants: {
      count: 256 - valid,
      read: (value) => immediately(() => Math.max(memory.u8(value) - valid + 1, 0)),
      write: (value, inhabitant) => immediately(() => memory.setU8(value, valid + inhabitant - 1)),
    },
  };
}

/** The fields of a tuple or a struct. The first with the most extra inhabitants lends them. */
export function aggregate(guest: Guest, types: readonly Type[]): ValueModel & { offsets: number[] } {
  const layouts = types.map((type) => layoutOf(guest, type));
  const { size, alignment, offsets, isPlain, isMovable, inhabitantCount } = layOutFields(layouts);
  const lender = layouts.findIndex((layout) => layout.inhabitantCount === inhabitantCount);
  const eachField = (put: typeof copyValue): NonNullable<ValueModel["move"]> =>
    function* (to, from) {
      for (const [index, type] of types.entries())
        yield* put(guest, type, to + offsets[index], from + offsets[index]);
    };
  const owner: ValueModel["owner"] = {
    copy: eachField(copyValue),
    *destroy(value) {
      for (const [index, type] of types.entries()) yield* destroyValue(guest, type, value + offsets[index]);
    },
  };
  return {
    size,
    alignment,
    offsets,
    inhabitants: inhabitantCount > 0 ? inhabitantsOf(guest, types[lender], offsets[lender]) : undefined,
    owner: isPlain ? undefined : owner,
    move: isMovable ? undefined : eachField(moveValue),
  };
}

export function optional(guest: Guest, wrapped: Type): ValueModel {
  const { size, alignment, isPlain, isMovable, inhabitantCount } = layoutOf(guest, wrapped);
  const cases: NonNullable<ValueModel["cases"]> = {
    read: (value) => payloadCase(guest, wrapped, value, 1),
    write: (value, index) => setPayloadCase(guest, wrapped, value, index, 1),
  };
  const ifSome = (put: typeof copyValue): NonNullable<ValueModel["move"]> =>
    function* (to, from) {
      if ((yield* cases.read(from)) === 0) yield* put(guest, wrapped, to, from);
    };
  const owner: ValueModel["owner"] = {
    copy: ifSome(copyValue),
    *destroy(value) {
      if ((yield* cases.read(value)) === 0) yield* destroyValue(guest, wrapped, value);
    },
  };
  return {
    size: size + new TagLayout(size, 1, 1 - inhabitantCount).bytes,
    alignment,
    cases,
    inhabitants: inhabitantsOf(guest, wrapped, 0, 1),
    owner: isPlain ? undefined : owner,
    move: isMovable ? undefined : ifSome(moveValue),
  };
}

export function tagsOf(guest: Guest, payloads: readonly Type[]): TagLayout {
  return new TagLayout(Math.max(...payloads.map((type) => layoutOf(guest, type).size)), payloads.length, 0);
}

/** A generic enum, each of whose cases has a payload. */
export function oneOf(guest: Guest, payloads: readonly Type[]): ValueModel {
  const layouts = payloads.map((type) => layoutOf(guest, type));
  const { alignment, isPlain, isMovable } = layOutFields(layouts);
  const tags = tagsOf(guest, payloads);
  const payloadOf = (value: Address): Type => payloads[tags.readCase(guest, value)];
  const owner: ValueModel["owner"] = {
    copy: (to, from) => copyValue(guest, payloadOf(from), to, from),
    destroy: (value) => destroyValue(guest, payloadOf(value), value),
  };
  return {
    size: Math.max(...layouts.map(({ size }) => size)) + tags.bytes,
    alignment,
    inhabitants: tags.spareTags(guest),
    cases: {
      read: (value) => immediately(() => tags.readCase(guest, value)),
      write: (value, index) => immediately(() => tags.writeCase(guest, value, index)),
    },
    owner: isPlain ? undefined : owner,
    move: isMovable ? undefined : (to, from) => moveValue(guest, payloadOf(from), to, from),
  };
}
