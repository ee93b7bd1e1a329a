import type { Address } from "@premain/phase/guest";

/** A module, a protocol or a nominal type, by its qualified name. C and Objective-C declare theirs in `__C`. */
export interface Named {
  readonly kind: "named";
  readonly name: string;
  readonly isClass?: boolean;
}

/** A symbolic reference to a descriptor in one of the program's images. */
export interface Described {
  readonly kind: "described";
  readonly descriptor: Address;
}

export type Declaration = Named | Described;

export const FunctionFlag = {
  block: 0x1_0000,
  thin: 0x2_0000,
  c: 0x3_0000,
  throws: 0x100_0000,
  parameterFlags: 0x200_0000,
  escaping: 0x400_0000,
  async: 0x2000_0000,
  sendable: 0x4000_0000,
} as const;

/** The low three bits are one of the kinds of ownership. */
export const ParameterFlag = { inout: 1, shared: 2, owned: 3, ownership: 7, variadic: 0x80 } as const;

export interface Element {
  readonly type: TypeSyntax;
  readonly label?: string;
  /** As a function's metadata has them. */
  readonly flags: number;
}

/** What a mangled type name says. */
export type TypeSyntax =
  | Declaration
  /** The arguments of enclosing types come first. */
  | { readonly kind: "bound"; readonly base: Declaration; readonly args: readonly TypeSyntax[] }
  | { readonly kind: "tuple"; readonly elements: readonly Element[] }
  | {
      readonly kind: "function";
      readonly parameters: readonly Element[];
      readonly result: TypeSyntax;
      readonly flags: number;
    }
  | {
      readonly kind: "existential";
      readonly protocols: readonly Declaration[];
      readonly anyObject: boolean;
      readonly superclass?: TypeSyntax;
    }
  | { readonly kind: "metatype" | "existentialMetatype"; readonly instance: TypeSyntax }
  | { readonly kind: "parameter"; readonly depth: number; readonly index: number }
  | {
      readonly kind: "member";
      readonly base: TypeSyntax;
      readonly name: string;
      readonly protocol?: Declaration;
    }
  /** A function that gives the type. */
  | { readonly kind: "accessor"; readonly address: Address };
