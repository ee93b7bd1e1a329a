// Which of its own protocols the system's types conform to. What is not listed here is not known.
import { type Guest, type GuestTask, objcRuntime, unmodelled } from "@premain/phase/guest";
import { classObjectOf, type Type } from "../abi/layout.ts";
import { lineage } from "../metadata/classes.ts";
import { existentialOf } from "../metadata/existentials.ts";
import { typeName } from "../metadata/names.ts";
import { systemInstance } from "../metadata/system-types.ts";
import { conformance } from "./conformances.ts";
import type { Protocol } from "./protocols.ts";

const INTEGER = /^Swift\.U?Int(8|16|32|64)?$/;
const SCALAR = /^Swift\.(U?Int(8|16|32|64)?|Bool|Double|Float|String)$/;
const COLLECTION = /^Swift\.(Array|ContiguousArray|Dictionary|Set|String)$/;
const CONTAINER = /^Swift\.(Optional|Array|ContiguousArray|Dictionary|Set)$/;
const FOUNDATION_VALUE = /^Foundation\.(URL|Date|Data|UUID)$/;

/** Protocols, and the types that always conform to them. */
const ALWAYS: readonly (readonly [RegExp, RegExp])[] = [
  [/^(Equatable|Hashable|Encodable|Decodable|CustomStringConvertible)$/, SCALAR],
  [/^(Equatable|Hashable|Encodable|Decodable|CustomStringConvertible)$/, FOUNDATION_VALUE],
  [/^(Equatable|Hashable)$/, /^Swift\.(Never|AnyHashable|ObjectIdentifier|Set)$/],
  [/^(CVarArg|LosslessStringConvertible)$/, SCALAR],
  [/^Comparable$/, /^Swift\.(U?Int(8|16|32|64)?|Double|Float|String)$|^Foundation\.Date$/],
  [/^(AdditiveArithmetic|Numeric|Strideable|BinaryInteger|FixedWidthInteger)$/, INTEGER],
  [/^(Sequence|Collection|CustomStringConvertible|CustomDebugStringConvertible)$/, COLLECTION],
  [/^(BidirectionalCollection|RangeReplaceableCollection)$/, /^Swift\.(Array|ContiguousArray|String)$/],
  [/^(RandomAccessCollection|MutableCollection)$/, /^Swift\.(Array|ContiguousArray)$/],
  [/^Error$/, /^Swift\.Never$/],
];

/** A container conforms to these if its arguments do. */
const CONDITIONAL = /^(Equatable|Hashable|Encodable|Decodable)$/;
const OF_NSOBJECT = /^(Equatable|Hashable|CVarArg|CustomStringConvertible|CustomDebugStringConvertible)$/;

const OF_OPTIONAL =
  /^(CustomDebugStringConvertible|CustomReflectable|ExpressibleByNilLiteral|_ObjectiveCBridgeable)$/;
/** Apple's Objective-C classes conform to none of these. */
const OF_NO_CLASS = /^(Encodable|Decodable|RawRepresentable|CaseIterable|Foundation\.LocalizedError)$/;

export function inheritsFrom(guest: Guest, type: Type, className: string): boolean {
  const cls = objcRuntime(guest).getClass(className);
  return cls !== 0 && lineage(guest, type).some((ancestor) => classObjectOf(guest, ancestor) === cls);
}

export function* systemConforms(guest: Guest, type: Type, protocol: Protocol): GuestTask<boolean> {
  const name = protocol.name.replace(/^Swift\./, "");
  const existential = existentialOf(guest, type);
  // `any Error` is the one existential that conforms to a Swift protocol.
  if (existential) return name === "Error" && existential.representation === "error";
  const instance = systemInstance(guest, type);
  if (instance) {
    if (ALWAYS.some(([protocols, types]) => protocols.test(name) && types.test(instance.name))) return true;
    if (CONDITIONAL.test(name) && CONTAINER.test(instance.name)) {
      for (const argument of instance.args)
        if (!(yield* conformance(guest, argument, protocol))) return false;
      return true;
    }
    if (instance.name === "Swift.Optional" && name !== protocol.name) return OF_OPTIONAL.test(name);
    if (instance.model.hashing && /^(Equatable|Hashable)$/.test(name)) return true;
  } else if (OF_NSOBJECT.test(name) && inheritsFrom(guest, type, "NSObject")) return true;
  if (classObjectOf(guest, type) !== 0 && OF_NO_CLASS.test(name)) return false;
  if (name === "Error") return inheritsFrom(guest, type, "NSError");
  return unmodelled(`whether ${typeName(guest, type, true)} conforms to ${protocol.name}`);
}
