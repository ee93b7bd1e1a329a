// Whether a type conforms to a protocol, as found at run time.
import {
  type Address,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  id,
  named,
  objcRuntime,
  ptr,
  unmodelled,
} from "@premain/phase/guest";
import { nested } from "../abi/convention.ts";
import { type Requirement, RequirementKind, relative } from "../abi/descriptors.ts";
import { classObjectOf, descriptorOf, isClassType, Kind, kindOf, type Type } from "../abi/layout.ts";
import { lineage } from "../metadata/classes.ts";
import { existentialOf } from "../metadata/existentials.ts";
import { type Environment, environmentOf, typeNamedAt } from "../metadata/lookup.ts";
import { typeName } from "../metadata/names.ts";
import { systemInstance } from "../metadata/system-types.ts";
import { conformanceRecords, conformingAncestor, readConformance } from "./conformance-records.ts";
import { type Protocol, protocolAt, protocolIn } from "./protocols.ts";
import { systemConforms } from "./system-conformances.ts";
import { systemWitnessTable } from "./system-tables.ts";
import { witnessTable } from "./witness-tables.ts";

/** Stands for the table of a conformance that needs none. */
const NO_TABLE = 1;
const INVERTED_PROTOCOLS = 5;

/** Only what conforms is kept, since a library that is opened later may add to it. */
const found = guestState(() => new Map<string, Address>());

function* conformsInObjc(guest: Guest, type: Type, protocol: Protocol): GuestTask<boolean> {
  if (existentialOf(guest, type)?.protocols.some(({ key }) => key === protocol.key)) return true;
  const cls = classObjectOf(guest, type);
  if (cls === 0) return false;
  const address = protocol.address || unmodelled(`the Objective-C protocol ${protocol.name}`);
  return yield* objcRuntime(guest).send(cls, "conformsToProtocol:", [id], bool, address);
}

/** The conformance that the program declares, on the type or on the nearest superclass that has one. */
export function* programConformance(guest: Guest, type: Type, protocol: Protocol): GuestTask<Address> {
  const key = `${type} ${protocol.key}`;
  const known = found(guest).get(key);
  if (known !== undefined) return known;
  for (const descriptor of conformanceRecords(guest).get(protocol.key)) {
    const ancestor = conformingAncestor(guest, descriptor, type);
    if (ancestor === undefined) continue;
    const tables = yield* satisfy(
      guest,
      readConformance(guest, descriptor).conditions,
      environmentOf(guest, ancestor),
    );
    if (!tables) continue;
    const table = yield* witnessTable(guest, descriptor, ancestor, tables);
    found(guest).set(key, table);
    return table;
  }
  return 0;
}

/** Whether the system defines the type or a superclass, and so may have declared conformances for it. */
function isSystems(guest: Guest, type: Type): boolean {
  if (systemInstance(guest, type) || existentialOf(guest, type)) return true;
  if (lineage(guest, type).some((ancestor) => kindOf(guest, ancestor) === Kind.objcClassWrapper)) return true;
  return descriptorOf(guest, type) !== 0 && typeName(guest, type, true).startsWith("__C.");
}

/** The witness table, or 0. */
export function* conformance(guest: Guest, type: Type, protocol: Protocol): GuestTask<Address> {
  if (protocol.origin === "objc") return (yield* conformsInObjc(guest, type, protocol)) ? NO_TABLE : 0;
  const table = yield* programConformance(guest, type, protocol);
  if (table !== 0 || protocol.origin === "program" || !isSystems(guest, type)) return table;
  return (yield* systemConforms(guest, type, protocol)) ? systemWitnessTable(guest, protocol.name) : 0;
}

/** Gives the witness tables that the requirements call for, or `undefined` if one is not met. */
export function* satisfy(
  guest: Guest,
  requirements: readonly Requirement[],
  environment: Environment,
): GuestTask<Address[] | undefined> {
  const tables: Address[] = [];
  for (const { kind, isKey, subject, constraint } of requirements) {
    if (kind === INVERTED_PROTOCOLS) continue;
    const type = yield* typeNamedAt(guest, subject, environment);
    if (kind === RequirementKind.protocol) {
      const table = yield* nested(guest, conformance(guest, type, protocolIn(guest, constraint)));
      if (table === 0) return undefined;
      if (isKey) tables.push(table);
    } else if (kind === RequirementKind.layout) {
      const existential = existentialOf(guest, type);
      const isObject = existential?.representation === "class" && existential.tableCount === 0;
      if (!isObject && !isClassType(guest, type)) return undefined;
    } else if (kind === RequirementKind.sameType || kind === RequirementKind.baseClass) {
      const other = yield* typeNamedAt(guest, relative(guest, constraint), environment);
      if (!(kind === RequirementKind.sameType ? [type] : lineage(guest, type)).includes(other))
        return undefined;
    } else unmodelled(`a Swift generic requirement of kind ${kind}`);
  }
  return tables;
}

export const conformanceFunctions: Exports = named(
  "swift_conformsToProtocol swift_conformsToProtocol2",
  hostFunction([ptr, ptr], ptr, (guest, type, descriptor) =>
    conformance(guest, type, protocolAt(guest, descriptor)),
  ),
);
