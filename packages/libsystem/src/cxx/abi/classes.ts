import {
  type Address,
  type Arguments,
  type CType,
  type CTypes,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  hostSymbol,
  loader,
  none,
  ptr,
} from "@premain/phase/guest";
import { constantText } from "../../text.ts";
import { deallocate } from "./allocation.ts";
import { isTask, type Members, returningThis, Scope, std } from "./mangling.ts";

/** A vtable's offset-to-top and `type_info` come before the address that objects hold. */
export const VTABLE_HEADER = 16;
/** The complete and the deleting destructor come first in every vtable here. */
const DESTRUCTOR_SLOTS = 2;

export const BaseFlag = { virtual: 1, public: 2 } as const;

export interface ClassOptions {
  /** The primary base, at offset 0. */
  readonly base?: CxxClass;
  /** For a class with other bases: all of them, each with its offset and flags as `__base_class_type_info` has them. */
  readonly allBases?: readonly (readonly [base: CxxClass, offsetAndFlags: number])[];
  /** The signatures of the virtual functions that it adds, in order. */
  readonly virtuals?: readonly string[];
  readonly members?: Members;
  /** The destructor's body. It may give a task. The base's runs after it. */
  readonly destroy?: (guest: Guest, self: Address) => unknown;
}

const builtTables = guestState(() => new Map<string | CxxClass, Address>());

/** Makes a table once. It has its address before it is filled, since vtables and `type_info`s refer to each other. */
export function table(guest: Guest, name: string, length: number, entries: () => readonly number[]): Address {
  const known = builtTables(guest).get(name);
  if (known !== undefined) return known;
  const address = guest.heap.allocate(8 * length);
  builtTables(guest).set(name, address);
  for (const [index, entry] of entries().entries()) guest.memory.setPointer(address + 8 * index, entry);
  return address;
}

/** A polymorphic class of the library, with a real vtable and `type_info`, so that programs can derive from it. */
export class CxxClass {
  readonly scope: Scope;
  readonly #options: ClassOptions;
  readonly #virtuals: readonly string[];

  constructor(scope: Scope, options: ClassOptions = {}) {
    this.scope = scope;
    this.#options = options;
    this.#virtuals = [...(options.base ? options.base.#virtuals : []), ...(options.virtuals ?? [])];
  }

  /** Its members, destructors, vtable and `type_info`. */
  get exports(): Exports {
    const { prefix, typeName } = this.scope;
    return {
      ...this.scope.define({
        "destructor()": returningThis([], (guest, self) => this.destroy(guest, self)),
        ...this.#options.members,
      }),
      [`_ZN${prefix}D0Ev`]: hostFunction([ptr], none, (guest, self) => this.#delete(guest, self)),
      [`_ZTV${typeName}`]: hostSymbol((guest) => this.pointer(guest) - VTABLE_HEADER),
      [`_ZTI${typeName}`]: hostSymbol((guest) => this.typeInfo(guest)),
      [`_ZTS${typeName}`]: hostSymbol((guest) => constantText(guest, typeName)),
    };
  }

  /** What an instance starts with. */
  pointer(guest: Guest): Address {
    return builtTables(guest).get(this) ?? this.#buildVtable(guest);
  }

  #buildVtable(guest: Guest): Address {
    const { prefix, typeName } = this.scope;
    const entries = (): number[] => [
      0,
      this.typeInfo(guest),
      loader(guest).systemSymbol(`_ZN${prefix}D1Ev`),
      loader(guest).systemSymbol(`_ZN${prefix}D0Ev`),
      ...this.#virtuals.map((signature) => this.#implementation(guest, signature, this.scope)),
    ];
    const length = 2 + DESTRUCTOR_SLOTS + this.#virtuals.length;
    const pointer = table(guest, `_ZTV${typeName}`, length, entries) + VTABLE_HEADER;
    builtTables(guest).set(this, pointer);
    return pointer;
  }

  /** Makes the memory an instance of this class. */
  install(guest: Guest, self: Address): Address {
    guest.memory.setPointer(self, this.pointer(guest));
    return self;
  }

  typeInfo(guest: Guest): Address {
    const { base, allBases: bases } = this.#options;
    const { typeName } = this.scope;
    return table(guest, `_ZTI${typeName}`, 3 + 2 * (bases?.length ?? 0), () => {
      const name = constantText(guest, typeName);
      if (bases !== undefined) {
        const list = bases.flatMap(([each, offsetAndFlags]) => [each.typeInfo(guest), offsetAndFlags]);
        return [TypeInfo.multipleInheritance.pointer(guest), name, bases.length * 2 ** 32, ...list];
      }
      return base === undefined
        ? [TypeInfo.class.pointer(guest), name]
        : [TypeInfo.singleInheritance.pointer(guest), name, base.typeInfo(guest)];
    });
  }

  *destroy(guest: Guest, self: Address): GuestTask {
    const { base, destroy } = this.#options;
    const task = destroy?.(guest, self);
    if (isTask(task)) yield* task;
    if (base !== undefined) yield* base.destroy(guest, self);
  }

  /** Calls a virtual function, which the object's own class may have overridden. */
  call<const P extends CTypes, R>(
    guest: Guest,
    self: Address,
    signature: string,
    parameters: P,
    returns: CType<R>,
    ...args: Arguments<P>
  ): GuestTask<R> {
    return guest.call<CTypes, R>(
      this.virtual(guest, self, signature),
      [ptr, ...parameters],
      returns,
      self,
      ...args,
    );
  }

  /** The address of the object's version of a virtual function. */
  virtual({ memory }: Guest, self: Address, signature: string): Address {
    const index = this.#virtuals.indexOf(signature);
    if (index < 0) throw new Error(`${this.scope.typeName} has no virtual function ${signature}`);
    return memory.pointer(memory.pointer(self) + 8 * (DESTRUCTOR_SLOTS + index));
  }

  #implementation(guest: Guest, signature: string, wanted: Scope): Address {
    const { base, members } = this.#options;
    if (members?.[signature] !== undefined)
      return loader(guest).systemSymbol(this.scope.symbols(signature)[0]);
    return base === undefined
      ? guest.addUnmodelled(wanted.symbols(signature)[0])
      : base.#implementation(guest, signature, wanted);
  }

  *#delete(guest: Guest, self: Address): GuestTask {
    yield* this.destroy(guest, self);
    yield* deallocate(guest, self);
  }
}

/** `delete object`, through its virtual destructor. */
export function deleteObject(guest: Guest, object: Address): GuestTask {
  return guest.call(guest.memory.pointer(guest.memory.pointer(object) + 8), [ptr], none, object);
}

const typeInfoBase = new CxxClass(std.nested("type_info"));
const typeInfoKind = (name: string, base = typeInfoBase): CxxClass =>
  new CxxClass(new Scope("").nested("__cxxabiv1").nested(`__${name}_type_info`), { base });
const classKind = typeInfoKind("class");
const pointerBase = typeInfoKind("pbase");

/** The classes of `type_info` objects. Which one an object has says how it is laid out. */
export const TypeInfo = {
  base: typeInfoBase,
  fundamental: typeInfoKind("fundamental"),
  array: typeInfoKind("array"),
  function: typeInfoKind("function"),
  enum: typeInfoKind("enum"),
  class: classKind,
  singleInheritance: typeInfoKind("si_class", classKind),
  multipleInheritance: typeInfoKind("vmi_class", classKind),
  pointerBase,
  pointer: typeInfoKind("pointer", pointerBase),
  memberPointer: typeInfoKind("pointer_to_member", pointerBase),
  objc: typeInfoKind("objc"),
} as const;
