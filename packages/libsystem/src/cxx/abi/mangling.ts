// Symbols are declared as `name(parameters) const`, with the parameters as the Itanium ABI mangles them.
import {
  type Address,
  type Arguments,
  type CTypes,
  type Exports,
  type Guest,
  type GuestTask,
  type HostFunction,
  hostFunction,
  ptr,
  type SystemSymbol,
} from "@premain/phase/guest";
import { giving } from "../../threads/waiting.ts";

/** Symbols by their signatures. A variable has only a name. */
export type Members = Readonly<Record<string, SystemSymbol>>;

const SPECIAL_NAMES: Readonly<Record<string, readonly string[]>> = {
  constructor: ["C1", "C2"],
  destructor: ["D1", "D2"],
  "operator=": ["aS"],
  "operator==": ["eq"],
  "operator<<": ["ls"],
  "operator>>": ["rs"],
  "operator()": ["cl"],
};

/** A namespace or a class, by its mangled qualified name. */
export class Scope {
  readonly prefix: string;

  constructor(prefix: string) {
    this.prefix = prefix;
  }

  /** `templateArguments` is mangled. */
  nested(name: string, templateArguments = ""): Scope {
    return new Scope(`${this.prefix}${name.length}${name}${templateArguments && `I${templateArguments}E`}`);
  }

  /** As a `type_info` names it. */
  get typeName(): string {
    return /^St(?!3__1)/.test(this.prefix) ? this.prefix : `N${this.prefix}E`;
  }

  symbols(signature: string): string[] {
    const open = signature.lastIndexOf("(");
    const name = open < 0 ? signature : signature.slice(0, open);
    const parameters = open < 0 ? "" : signature.slice(open + 1, signature.lastIndexOf(")")) || "v";
    const qualifier = signature.endsWith(" const") ? "K" : "";
    const spellings = Object.hasOwn(SPECIAL_NAMES, name) ? SPECIAL_NAMES[name] : [`${name.length}${name}`];
    return spellings.map((spelling) =>
      this.prefix === "St"
        ? `_ZSt${spelling}${parameters}`
        : `_ZN${qualifier}${this.prefix}${spelling}E${parameters}`,
    );
  }

  define(members: Members): Exports {
    const table: Record<string, SystemSymbol> = {};
    for (const signature in members)
      for (const name of this.symbols(signature)) table[name] = members[signature];
    return table;
  }
}

/** `std`, where the ABI's own classes live. */
export const std: Scope = new Scope("St");
/** `std::__1`, where the rest of libc++ lives. */
export const libcxxStd: Scope = std.nested("__1");

/** A member function that gives `this` back: in Apple's ABI, constructors and destructors do too. */
export function returningThis<const P extends CTypes>(
  parameters: P,
  body: (guest: Guest, self: Address, ...args: Arguments<P>) => unknown,
): HostFunction {
  return hostFunction<CTypes, Address>([ptr, ...parameters], ptr, (guest, self, ...args) => {
    const result = body(guest, self as Address, ...(args as Arguments<P>));
    return isTask(result) ? giving(result, self as Address) : (self as Address);
  });
}

/** A constructor or destructor with an empty body. */
export const nothingToDo: HostFunction = returningThis([], () => {});

export function isTask(value: unknown): value is GuestTask<unknown> {
  return typeof value === "object" && value !== null && Symbol.iterator in value;
}

/** Where a function must construct a result of class type. Read it before calling the guest. */
export function resultAddress({ registers }: Guest): Address {
  return registers.x(8, ptr);
}
