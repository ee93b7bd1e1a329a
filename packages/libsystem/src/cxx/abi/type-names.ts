// Demangles the names that `type_info`s have: qualified names, templates, pointers and built-in types.

const BUILT_IN: Readonly<Record<string, string>> = {
  v: "void",
  w: "wchar_t",
  b: "bool",
  c: "char",
  a: "signed char",
  h: "unsigned char",
  s: "short",
  t: "unsigned short",
  i: "int",
  j: "unsigned int",
  l: "long",
  m: "unsigned long",
  x: "long long",
  y: "unsigned long long",
  n: "__int128",
  o: "unsigned __int128",
  f: "float",
  d: "double",
  e: "long double",
  Dn: "std::nullptr_t",
  Du: "char8_t",
  Ds: "char16_t",
  Di: "char32_t",
};
const DECORATIONS: Readonly<Record<string, string>> = { P: "*", R: "&", O: "&&", K: " const" };
const LITERAL_SUFFIXES: Readonly<Record<string, string>> = {
  i: "",
  j: "u",
  l: "l",
  m: "ul",
  x: "ll",
  y: "ull",
};
const NAME_LIMIT = 4096;
const TEXT_LIMIT = 65536;

class Unsupported extends Error {}

class TypeNameReader {
  rest: string;
  readonly #substitutions: string[] = [];

  constructor(mangled: string) {
    this.rest = mangled;
  }

  type(): string {
    const builtIn = this.#take(/^(?:D[nusi]|[a-fh-jl-os-tv-y])/);
    if (builtIn !== undefined) return BUILT_IN[builtIn];
    const decoration = this.#take(/^[PROK]/);
    if (decoration !== undefined) return this.#remember(this.type() + DECORATIONS[decoration]);
    const isNested = this.#take(/^N/) !== undefined;
    let name = this.#take(/^St/) === undefined ? "" : "std";
    do name = this.#extend(name);
    while (isNested ? this.#take(/^E/) === undefined : this.rest.startsWith("I"));
    return name;
  }

  /** Adds a component, or template arguments, to a name. */
  #extend(name: string): string {
    if (this.#take(/^I/) !== undefined) {
      const list = this.#arguments().join(", ");
      return this.#remember(`${name}<${list}>`);
    }
    const reference = this.#take(/^S[\dA-Z]*_/);
    if (reference !== undefined)
      return (
        this.#substitutions[reference === "S_" ? 0 : Number.parseInt(reference.slice(1), 36) + 1] ??
        unsupported()
      );
    const length = Number(this.#take(/^\d+/) ?? unsupported());
    if (length > this.rest.length) unsupported();
    const identifier = this.rest.slice(0, length).replace(/^_GLOBAL__N.*/, "(anonymous namespace)");
    this.rest = this.rest.slice(length);
    return this.#remember(name === "" ? identifier : `${name}::${identifier}`);
  }

  #arguments(): string[] {
    const list: string[] = [];
    while (this.#take(/^E/) === undefined) {
      const literal = this.#take(/^L[bijlmxy]n?\d+E/);
      if (literal?.[1] === "b") list.push(String(literal[2] !== "0"));
      else if (literal !== undefined)
        list.push(literal.slice(2, -1).replace("n", "-") + LITERAL_SUFFIXES[literal[1]]);
      else if (this.#take(/^J/) !== undefined) list.push(...this.#arguments());
      else list.push(this.type());
    }
    return list;
  }

  #remember(name: string): string {
    if (name.length > TEXT_LIMIT) unsupported();
    this.#substitutions.push(name);
    return name;
  }

  #take(pattern: RegExp): string | undefined {
    const match = pattern.exec(this.rest)?.[0];
    this.rest = this.rest.slice(match?.length ?? 0);
    return match;
  }
}

function unsupported(): never {
  throw new Unsupported();
}

/** Gives `undefined` for a name that it cannot read, such as a function's or a local class's. */
export function demangleType(mangled: string): string | undefined {
  if (mangled.length > NAME_LIMIT) return undefined;
  const reader = new TypeNameReader(mangled);
  try {
    const name = reader.type();
    return reader.rest === "" ? name : undefined;
  } catch (error) {
    if (error instanceof Unsupported) return undefined;
    throw error;
  }
}
