// The nominal types that the system's libraries define.

import {
  type Address,
  type Guest,
  type GuestTask,
  guestState,
  objcRuntime,
  unmodelled,
} from "@premain/phase/guest";
import { writeWords } from "../abi/convention.ts";
import { demangle } from "../abi/demangle.ts";
import {
  ClassField,
  Kind,
  OBJECT_HEADER_SIZE,
  PREFIX_SIZE,
  Prefix,
  type Type,
  USES_SWIFT_REFERENCE_COUNTS,
} from "../abi/layout.ts";
import { createHeapMetadata } from "../objects/allocation.ts";
import { joinClassPair, ROOT_CLASS } from "../objects/root-class.ts";
import { systemWitnessTable } from "../protocols/system-tables.ts";
import { whenLaidOut } from "./completion.ts";
import type { TagLayout } from "./enum-tags.ts";
import { strongReference } from "./value-models.ts";
import { createWitnessTable, type ValueModel } from "./values.ts";

/** `Hashable` and `Equatable`. */
export interface Hashing {
  /** What the value feeds to a hasher. */
  bytes(guest: Guest, value: Address): GuestTask<Uint8Array>;
  equal(guest: Guest, left: Address, right: Address): GuestTask<boolean>;
}

/** `_ObjectiveCBridgeable`. */
export interface Bridge {
  readonly className: string;
  /** The caller owns the object. */
  toObject(guest: Guest, value: Address, type: Type): GuestTask<Address>;
  /** Initializes `value` from an instance of the class, unless it cannot represent that one. */
  fromObject(guest: Guest, value: Address, object: Address, type: Type): GuestTask<boolean>;
}

export interface SystemType {
  /** Its mangled name, without arguments. */
  readonly mangled: string;
  readonly kind?: number;
  /** How many generic parameters it has, and a protocol that one of them must conform to. */
  readonly parameters?: number;
  readonly constraint?: string;
  /** Its layout depends on theirs. */
  readonly embedsArguments?: boolean;
  /** Absent for a class. */
  values?(guest: Guest, args: readonly Type[]): ValueModel;
  /** For a class that compiled code allocates: the size before any elements. */
  readonly instanceSize?: number;
  /** For an enum with several payloads. */
  tags?(guest: Guest, args: readonly Type[]): TagLayout;
  /** Its values are the bits of a word. */
  readonly isOptionSet?: boolean;
  /** For a class: releases what an instance holds. */
  deinit?(guest: Guest, object: Address, args: readonly Type[]): GuestTask;
  readonly hashing?: Hashing;
  readonly bridge?: Bridge;
  /** `description`, or `debugDescription`. */
  describe?(guest: Guest, value: Address, type: Type, debug: boolean): GuestTask<string>;
  /** Casts from the same type with other arguments. */
  convert?(guest: Guest, to: Address, target: Type, from: Address, source: Type): GuestTask<boolean>;
}

export interface SystemInstance {
  /** Qualified, such as `Swift.Array`. */
  readonly name: string;
  readonly model: SystemType;
  readonly args: readonly Type[];
}

const registry = guestState(() => ({
  catalogue: [] as readonly SystemType[],
  byName: undefined as Map<string, SystemType> | undefined,
  metadata: new Map<string, Type>(),
  instances: new Map<Type, SystemInstance>(),
}));

export function useSystemTypes(guest: Guest, catalogue: readonly SystemType[]): void {
  registry(guest).catalogue = catalogue;
}

function nameOf({ mangled }: SystemType): string {
  const declaration = demangle(mangled);
  return declaration.kind === "named" ? declaration.name : mangled;
}

export function systemTypeNamed(guest: Guest, name: string): SystemType | undefined {
  const state = registry(guest);
  state.byName ??= new Map(state.catalogue.map((model) => [nameOf(model), model]));
  return state.byName.get(name);
}

export function systemInstance(guest: Guest, type: Type): SystemInstance | undefined {
  return registry(guest).instances.get(type);
}

/** The generic arguments of one of the system's types. */
export function argumentsOf(guest: Guest, type: Type): readonly Type[] {
  return systemInstance(guest, type)?.args ?? [];
}

/** Metadata with these words at its address point, and no value witnesses yet. */
export function createMetadata(guest: Guest, words: readonly number[]): Type {
  const type = guest.heap.allocate(PREFIX_SIZE + words.length * 8) + PREFIX_SIZE;
  writeWords(guest, type, words);
  return type;
}

export function setValues(guest: Guest, type: Type, values: ValueModel): void {
  guest.memory.setPointer(type + Prefix.witnesses, createWitnessTable(guest, values));
}

/** Of Objective-C's `class_ro_t`. */
const CLASS_DATA_SIZE = 80;
const IS_METACLASS = 1;

function createClass(guest: Guest, { name, model, args }: SystemInstance, descriptor: Address): Type {
  const type = createHeapMetadata(guest, name, ClassField.members, (object) =>
    model.deinit?.(guest, object, args),
  );
  const [metaclass, data, metaclassData] = [0, 1, 2].map(() => guest.heap.allocate(CLASS_DATA_SIZE));
  guest.memory.setU32(metaclassData, IS_METACLASS);
  joinClassPair(guest, type, data, metaclass, metaclassData);
  guest.memory.setPointer(type + ClassField.superclass, objcRuntime(guest).getClass(ROOT_CLASS));
  guest.memory.setU32(type + ClassField.flags, USES_SWIFT_REFERENCE_COUNTS);
  objcRuntime(guest).realizeSwiftClass(type, {
    name,
    start: OBJECT_HEADER_SIZE,
    size: OBJECT_HEADER_SIZE,
    ivars: [],
  });
  guest.memory.setPointer(type + ClassField.descriptor, descriptor);
  guest.memory.setU32(type + ClassField.instanceSize, model.instanceSize ?? 0);
  guest.memory.setU16(type + ClassField.alignMask, 7);
  setValues(guest, type, strongReference(guest));
  return type;
}

/** The metadata of a system type. It is incomplete for as long as an argument that it embeds is. */
export function systemType(guest: Guest, model: SystemType, ...args: Type[]): Type {
  const { metadata, instances } = registry(guest);
  const key = `${model.mangled} ${args}`;
  const known = metadata.get(key);
  if (known !== undefined) return known;
  const instance = { name: nameOf(model), model, args };
  if (args.length !== (model.parameters ?? 0))
    unmodelled(`${instance.name} with ${args.length} generic arguments`);
  const { values, kind = Kind.struct } = model;
  const descriptor = guest.addUnmodelled(`$s${model.mangled}Mn`);
  const tables = model.constraint ? [systemWitnessTable(guest, model.constraint)] : [];
  const type = values
    ? createMetadata(guest, [kind, descriptor, ...args, ...tables])
    : createClass(guest, instance, descriptor);
  metadata.set(key, type);
  instances.set(type, instance);
  if (values)
    whenLaidOut(guest, type, model.embedsArguments ? args : [], () =>
      setValues(guest, type, values(guest, args)),
    );
  return type;
}

/** A class with no model. Nothing can make an instance, but what refers to one has a layout all the same. */
export function placeholderClass(guest: Guest, name: string, args: readonly Type[]): Type {
  const [module, ...path] = name.split(".").map((part) => part.length + part);
  return systemType(guest, { mangled: `${module}${path.join("C")}C`, parameters: args.length }, ...args);
}
