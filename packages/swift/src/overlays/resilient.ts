// The overlays' small resilient types. Compiled code handles them only through their value witnesses, and learns the
// number of an enum's case from a variable.
import {
  type Address,
  type Exports,
  type Guest,
  type HostFunction,
  hostVariable,
  immediately,
  none,
  ptr,
  uint,
  unmodelled,
} from "@premain/phase/guest";
import { swiftFunction } from "../abi/convention.ts";
import { Kind } from "../abi/layout.ts";
import { typeName } from "../metadata/names.ts";
import { type SystemType, systemInstance } from "../metadata/system-types.ts";
import { plainBytes } from "../metadata/value-models.ts";
import { destroyValue } from "../metadata/values.ts";
import { elementsOf } from "../stdlib/array-storage.ts";

/** A struct that is one integer. */
export function wordType(mangled: string, more?: Partial<SystemType>): SystemType {
  return { mangled, values: () => plainBytes(8), ...more };
}

/** A static property of such a struct. */
export function constant(value: number): HostFunction {
  return swiftFunction([], none, ({ memory }, { result }) => memory.setPointer(result, value));
}

/** An enum that has a word for a payload, and then its case. */
const CASE = 8;

export function caseAt({ memory }: Guest, value: Address): number {
  return memory.u8(value + CASE);
}

export function enumType(mangled: string): SystemType {
  return {
    mangled,
    kind: Kind.enum,
    values: (guest) => ({
      ...plainBytes(CASE + 1, 8),
      cases: {
        read: (value) => immediately(() => caseAt(guest, value)),
        write: (value, index) => immediately(() => guest.memory.setU8(value + CASE, index)),
      },
    }),
  };
}

/** Each case is given by what follows the enum in its symbol. */
export function caseSymbols({ mangled }: SystemType, cases: readonly string[]): Exports {
  return Object.fromEntries(
    cases.map((each, index) => [`$s${mangled}${each}mFWC`, hostVariable(uint, () => index)]),
  );
}

export const optionSetFunctions: Exports = {
  // `SetAlgebra.init(_:)`, which is how the literal `[]` becomes a set of options.
  $ss10SetAlgebraPyxqd__ncSTRd__7ElementQyd__ACRtzlufCTj: swiftFunction(
    [ptr, ptr],
    none,
    function* (guest, { self, result }, value, type) {
      const members = systemInstance(guest, self)?.model.isOptionSet && elementsOf(guest, { type, value });
      if (!members)
        unmodelled(`${typeName(guest, self, true)}.init(_:) with a ${typeName(guest, type, true)}`);
      guest.memory.setU64(
        result,
        members.reduce((all, member) => all | guest.memory.u64(member.value), 0n),
      );
      yield* destroyValue(guest, type, value);
    },
  ),
};
