// The part of Swift's mangling that spells types. It is a postfix language: each operator takes its operands from a stack.
import { type Address, type Guest, unmodelled } from "@premain/phase/guest";
import { limited } from "./convention.ts";
import { relative, systemSymbolAt } from "./descriptors.ts";
import { MangledText } from "./mangled-text.ts";
import { CONCURRENCY_NAMES, STANDARD_NAMES } from "./standard-names.ts";
import {
  type Declaration,
  type Element,
  FunctionFlag,
  ParameterFlag,
  type TypeSyntax,
} from "./type-syntax.ts";

type Item =
  | TypeSyntax
  | { readonly kind: "identifier"; readonly name: string }
  | {
      readonly kind:
        | "emptyList"
        | "firstElement"
        | "variadic"
        | "conformanceName"
        | "conformance"
        | "retroactive";
    }
  | { readonly kind: "effect"; readonly flag: number }
  | { readonly kind: "passed"; readonly type: TypeSyntax; readonly flags: number };

/** Given the kind of a symbolic reference, and the position of its offset in the name. */
type ReferenceReader = (kind: number, position: number) => TypeSyntax;

const MOST_BYTES = 4096;

const OWNERSHIP: Readonly<Record<string, number>> = {
  z: ParameterFlag.inout,
  h: ParameterFlag.shared,
  n: ParameterFlag.owned,
};
const CONVENTIONS: Readonly<Record<string, number>> = {
  E: 0,
  B: FunctionFlag.block,
  f: FunctionFlag.thin,
  C: FunctionFlag.c,
};
const NOT_TYPES = /^(identifier|emptyList|firstElement|variadic|effect|passed|conformance.*|retroactive)$/;
const SELF: TypeSyntax = { kind: "parameter", depth: 0, index: 0 };

class Demangler {
  readonly #text: MangledText;
  readonly #readReference?: ReferenceReader;
  readonly #stack: Item[] = [];
  readonly #substitutions: Item[] = [];

  constructor(text: string, readReference?: ReferenceReader) {
    limited(text.length, MOST_BYTES, "bytes in a mangled Swift name");
    this.#text = new MangledText(text);
    this.#readReference = readReference;
  }

  type(): TypeSyntax {
    while (!this.#text.done) this.#stack.push(this.#operator());
    const type = this.#stack.length > 1 ? this.#protocol() : this.#type();
    return this.#stack.length === 0 ? type : this.#text.fail();
  }

  #operator(): Item {
    const text = this.#text;
    if (text.sees(/\d/)) return this.#remember({ kind: "identifier", name: text.identifier() });
    const operator = text.next();
    switch (operator) {
      case "\xff":
        return this.#operator();
      case "A":
        return this.#substitution();
      case "S":
        return this.#standard();
      case "s":
        return { kind: "named", name: "Swift" };
      case "C":
      case "V":
      case "O":
      case "P":
      case "a":
        return this.#remember(this.#declaration(operator === "C"));
      case "E":
        // An extension's members are named after the type that it extends.
        this.#name();
        return this.#type();
      case "B":
        return {
          kind: "named",
          name: `Builtin.${text.sees(/i/) ? text.next() + (text.index() - 1) : text.next()}`,
        };
      case "G":
        return this.#remember(this.#bound());
      case "H":
        return this.#conformance();
      case "g":
        text.index();
        return this.#pop("conformance") ? { kind: "retroactive" } : text.fail();
      case "y":
        return { kind: "emptyList" };
      case "_":
        return { kind: "firstElement" };
      case "d":
        return { kind: "variadic" };
      case "t":
        return { kind: "tuple", elements: this.#list(() => this.#element()) };
      case "p":
        return this.#existential(false);
      case "m":
        return { kind: "metatype", instance: this.#type() };
      case "c":
        return this.#function(FunctionFlag.escaping);
      case "K":
        return { kind: "effect", flag: FunctionFlag.throws };
      case "Y":
        if (text.accept("a")) return { kind: "effect", flag: FunctionFlag.async };
        return text.accept("b") ? { kind: "effect", flag: FunctionFlag.sendable } : text.fail();
      case "z":
      case "h":
      case "n":
        return { kind: "passed", type: this.#type(), flags: OWNERSHIP[operator] };
      case "x":
        return SELF;
      case "q":
        return this.#parameter();
      case "Q":
        return this.#remember(this.#member());
      case "X":
        return this.#special();
      default:
        return this.#reference(operator.charCodeAt(0));
    }
  }

  #reference(kind: number): Item {
    if (kind > 0x17 || !this.#readReference) return this.#text.fail();
    const reference = this.#readReference(kind, this.#text.position);
    this.#text.next(4);
    return reference.kind === "accessor" ? reference : this.#remember(reference);
  }

  #remember(item: Item): Item {
    this.#substitutions.push(item);
    return item;
  }

  #pop<K extends Item["kind"]>(...kinds: K[]): (Item & { kind: K }) | undefined {
    const matches = kinds.some((kind) => kind === this.#stack.at(-1)?.kind);
    return matches ? (this.#stack.pop() as Item & { kind: K }) : undefined;
  }

  #seesType(): boolean {
    return !NOT_TYPES.test(this.#stack.at(-1)?.kind ?? "identifier");
  }

  #type(): TypeSyntax {
    return this.#seesType() ? (this.#stack.pop() as TypeSyntax) : this.#text.fail();
  }

  #name(): string {
    return (this.#pop("identifier", "named") ?? this.#text.fail()).name;
  }

  #declaration(isClass: boolean): Declaration {
    const name = (this.#pop("identifier") ?? this.#text.fail()).name;
    return { kind: "named", name: `${this.#name()}.${name}`, isClass };
  }

  #protocol(): Declaration {
    return this.#pop("named", "described") ?? this.#declaration(false);
  }

  /** Pushes all but the last copy, which the caller pushes. */
  #repeat(item: Item, count = 1): Item {
    limited(this.#stack.length + count, MOST_BYTES, "parts in a mangled Swift name");
    for (let copy = 1; copy < count; copy++) this.#stack.push(item);
    return item;
  }

  #substitution(): Item {
    const text = this.#text;
    for (;;) {
      const count = text.natural();
      if (text.accept("_")) return this.#substitutions[(count ?? -1) + 27] ?? text.fail();
      const isLast = text.sees(/[A-Z]/);
      const item = this.#repeat(
        this.#substitutions[Number.parseInt(text.next(), 36) - 10] ?? text.fail(),
        count,
      );
      if (isLast) return item;
      this.#stack.push(item);
    }
  }

  #standard(): Item {
    const text = this.#text;
    if (text.accept("o")) return { kind: "named", name: "__C" };
    if (text.accept("g"))
      return this.#remember({
        kind: "bound",
        base: { kind: "named", name: "Swift.Optional" },
        args: [this.#type()],
      });
    const count = text.natural();
    const names = text.accept("c") ? CONCURRENCY_NAMES : STANDARD_NAMES;
    return this.#repeat({ kind: "named", name: names.get(text.next()) ?? text.fail() }, count);
  }

  /** Names spell out a conformance that a third module declares. It is passed over, and looked up like any other. */
  #conformance(): Item {
    const operator = this.#text.next();
    if (operator === "P" || operator === "p") {
      this.#protocol();
      return { kind: "conformanceName" };
    }
    if (operator !== "C") this.#text.fail();
    this.#list(() => this.#pop("conformance") ?? this.#text.fail());
    if (!this.#pop("conformanceName")) {
      this.#name();
      this.#protocol();
    }
    this.#type();
    return { kind: "conformance" };
  }

  #bound(): TypeSyntax {
    const args: TypeSyntax[] = [];
    while (this.#pop("retroactive"));
    while (!this.#pop("emptyList")) if (!this.#pop("firstElement")) args.unshift(this.#type());
    return { kind: "bound", base: this.#pop("named", "described") ?? this.#text.fail(), args };
  }

  #list<T>(member: () => T): T[] {
    const members: T[] = [];
    for (let isWhole = !!this.#pop("emptyList"); !isWhole; members.unshift(member()))
      isWhole = !!this.#pop("firstElement");
    return members;
  }

  #element(): Element {
    const variadic = this.#pop("variadic") ? ParameterFlag.variadic : 0;
    const label = this.#pop("identifier")?.name;
    const { type, flags } = this.#pop("passed") ?? { type: this.#type(), flags: 0 };
    return { type, label, flags: flags | variadic };
  }

  #existential(anyObject: boolean, superclass?: TypeSyntax): TypeSyntax {
    return { kind: "existential", anyObject, superclass, protocols: this.#list(() => this.#protocol()) };
  }

  #function(convention: number): TypeSyntax {
    let flags = convention;
    for (let effect = this.#pop("effect"); effect; effect = this.#pop("effect")) flags |= effect.flag;
    const parameters = this.#pop("emptyList") ? [] : (this.#pop("tuple")?.elements ?? [this.#element()]);
    const result: TypeSyntax = this.#pop("emptyList") ? { kind: "tuple", elements: [] } : this.#type();
    return { kind: "function", parameters, result, flags };
  }

  #parameter(): TypeSyntax {
    const text = this.#text;
    if (text.accept("z")) return SELF;
    if (text.accept("d")) return { kind: "parameter", depth: text.index() + 1, index: text.index() };
    return { kind: "parameter", depth: 0, index: text.index() + 1 };
  }

  /** An associated type. A capital operator takes a path of them. */
  #member(): TypeSyntax {
    const operator = this.#text.next();
    if (!/[xyz]/i.test(operator)) this.#text.fail();
    const step = (): { name: string; protocol?: Declaration } => {
      const protocol = this.#pop("named", "described");
      return { protocol, name: this.#name() };
    };
    const path = /[XYZ]/.test(operator) ? this.#list(step) : [step()];
    const root = /z/i.test(operator) ? SELF : /y/i.test(operator) ? this.#parameter() : this.#type();
    return path.reduce<TypeSyntax>((base, member) => ({ kind: "member", base, ...member }), root);
  }

  #special(): TypeSyntax {
    const operator = this.#text.next();
    if (operator === "l") return this.#existential(true);
    if (operator === "c") return this.#existential(true, this.#type());
    // How a metatype is represented makes no difference to its metadata.
    if (operator === "M" || operator === "m") this.#text.next();
    if (operator === "M") return { kind: "metatype", instance: this.#type() };
    if (operator === "p" || operator === "m") return { kind: "existentialMetatype", instance: this.#type() };
    return this.#function(CONVENTIONS[operator] ?? this.#text.fail());
  }
}

/** A name that has no symbolic references. */
export function demangle(text: string): TypeSyntax {
  return new Demangler(text).type();
}

/** What a descriptor declares. The system's are known by the names of their symbols. */
export function declarationAt(guest: Guest, descriptor: Address): Declaration {
  const symbol = systemSymbolAt(guest, descriptor);
  if (symbol === undefined) return { kind: "described", descriptor };
  const declaration = demangle(symbol.slice("$s".length, -"Mn".length));
  return declaration.kind === "named" ? declaration : unmodelled(symbol);
}

const ReferenceKind = { direct: 1, indirect: 2, accessor: 9, objcProtocol: 12 } as const;

/** A name in the guest's memory. Without a length it ends at a zero that is not part of a symbolic reference. */
export function demangleAt(guest: Guest, address: Address, length?: number): TypeSyntax {
  const { memory } = guest;
  let size = length ?? 0;
  while (length === undefined && size <= MOST_BYTES && memory.u8(address + size) !== 0)
    size += memory.u8(address + size) <= 0x17 ? 5 : 1;
  const text = String.fromCharCode(...memory.bytes(address, Math.min(size, MOST_BYTES + 1)));
  return new Demangler(text, (kind, position): TypeSyntax => {
    const target = relative(guest, address + position);
    if (kind === ReferenceKind.direct) return declarationAt(guest, target);
    if (kind === ReferenceKind.indirect) return declarationAt(guest, memory.pointer(target));
    if (kind === ReferenceKind.accessor) return { kind: "accessor", address: target };
    if (kind === ReferenceKind.objcProtocol) {
      const existential = demangle(memory.cString(relative(guest, target + 4)));
      if (existential.kind === "existential") return existential.protocols[0];
    }
    return unmodelled(`a symbolic reference of kind ${kind} in a mangled Swift name`);
  }).type();
}
