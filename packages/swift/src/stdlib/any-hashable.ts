// Only the standard library looks inside an `AnyHashable`. Here it is an existential that holds the base value.
import {
  type Address,
  bool,
  type Exports,
  foundation,
  type Guest,
  type GuestTask,
  hostFunction,
  none,
  objcRuntime,
  ptr,
  uint64,
} from "@premain/phase/guest";
import { swiftFunction } from "../abi/convention.ts";
import { anyType, opaqueValues, openContainer, type TypedValue } from "../metadata/existentials.ts";
import type { Hashing, SystemType } from "../metadata/system-types.ts";
import { copyValue, destroyValue } from "../metadata/values.ts";
import { bridgeIfBridgeable, innermost, wrapHashable } from "../runtime/bridging.ts";
import { equalValues, objectBytes, objectsEqual, rawHash } from "./hashable.ts";
import { hashOf, wordBytes } from "./hasher.ts";
import { describe } from "./printing.ts";

/** Values are equal across types as their Objective-C counterparts are: text for a string or a number, else an object. */
function* canonical(guest: Guest, container: Address): GuestTask<string | Address | TypedValue> {
  const objc = objcRuntime(guest);
  const base = openContainer(guest, container);
  const object = objc.autorelease(yield* bridgeIfBridgeable(guest, base));
  if (!objc.isKindOf(object, "NSObject")) return base;
  if (!objc.isKindOf(object, "NSString") && !objc.isKindOf(object, "NSNumber")) return object;
  const plain = yield* foundation(guest).toPlain(object);
  return typeof plain === "string" ? `"${plain.normalize()}` : String(plain);
}

const hashing: Hashing = {
  *bytes(guest, value) {
    const key = yield* canonical(guest, value);
    if (typeof key === "string") return Buffer.from(key);
    if (typeof key === "number") return yield* objectBytes(guest, key);
    return wordBytes(yield* rawHash(guest, key.type, key.value, 0n));
  },
  *equal(guest, ...values) {
    const [left, right] = [yield* canonical(guest, values[0]), yield* canonical(guest, values[1])];
    if (typeof left === "number" && typeof right === "number") return yield* objectsEqual(guest, left, right);
    if (typeof left !== "object" || typeof right !== "object") return left === right;
    return left.type === right.type && (yield* equalValues(guest, left.type, left.value, right.value));
  },
};

export const anyHashableType: SystemType = {
  mangled: "s11AnyHashableV",
  values: (guest) => opaqueValues(guest, 1),
  hashing,
  *describe(guest, value, _, debug) {
    const text = yield* describe(guest, openContainer(guest, value), debug);
    return debug ? `AnyHashable(${text})` : text;
  },
};

export const anyHashableFunctions: Exports = {
  $ss11AnyHashableVyABxcSHRzlufC: swiftFunction([ptr, ptr], none, function* (guest, { result }, value, type) {
    yield* wrapHashable(guest, result, innermost(guest, { type, value }));
    yield* destroyValue(guest, type, value);
  }),
  $ss21_convertToAnyHashableys0cD0VxSHRzlF: swiftFunction(
    [ptr, ptr],
    none,
    (guest, { result }, value, type) => wrapHashable(guest, result, innermost(guest, { type, value })),
  ),
  $ss11AnyHashableV4baseypvg: swiftFunction([], none, (guest, { self, result }) =>
    copyValue(guest, anyType(guest), result, self),
  ),
  $ss11AnyHashableV2eeoiySbAB_ABtFZ: hostFunction([ptr, ptr], bool, hashing.equal),
  $ss11AnyHashableV13_rawHashValue4seedS2i_tF: swiftFunction(
    [uint64],
    uint64,
    function* (guest, { self }, seed) {
      return hashOf(guest, seed, yield* hashing.bytes(guest, self));
    },
  ),
};
