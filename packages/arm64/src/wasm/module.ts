import { Code, type Linker } from "./code.ts";
import { pushSigned, pushUnsigned, TYPE_CODES } from "./encoding.ts";
import type { Callee, Signature } from "./value.ts";

type Bytes = ArrayLike<number>;

/** Builds a module that imports its memory and functions from `env`, and exports functions and tables by name. */
export class ModuleBuilder implements Linker {
  readonly #types: string[] = [];
  readonly #functions: Callee[];
  readonly #indices = new Map<string, number>();
  readonly #importCount: number;
  readonly #bodies: Bytes[] = [];
  readonly #exports: Bytes[] = [];
  readonly #tables: (readonly Callee[])[] = [];
  readonly #data: Bytes[] = [];

  constructor(imports: readonly Callee[]) {
    this.#functions = [...imports];
    this.#importCount = imports.length;
    for (const [index, { name }] of imports.entries()) this.#indices.set(name, index);
  }

  typeIndex({ parameters, result }: Signature): number {
    const results = result ? [1, TYPE_CODES[result]] : [0];
    const key = String.fromCharCode(
      0x60,
      parameters.length,
      ...parameters.map((type) => TYPE_CODES[type]),
      ...results,
    );
    const index = this.#types.indexOf(key);
    return index >= 0 ? index : this.#types.push(key) - 1;
  }

  /** A function that is not imported may be mentioned before it is defined. */
  functionIndex(callee: Callee): number {
    const index = this.#indices.get(callee.name) ?? this.#functions.push(callee) - 1;
    this.#indices.set(callee.name, index);
    return index;
  }

  define(callee: Callee, write: (code: Code) => void): void {
    const code = new Code(callee, this);
    write(code);
    this.#bodies[this.functionIndex(callee) - this.#importCount] = sized(...code.finish());
  }

  export(callee: Callee): void {
    this.#exports.push(pushUnsigned([...text(callee.name), 0], this.functionIndex(callee)));
  }

  /** Tables are numbered in the order of these calls. */
  table(name: string, elements: readonly Callee[]): void {
    this.#exports.push([...text(name), 1, this.#tables.push(elements) - 1]);
  }

  data(offset: number, bytes: Uint8Array): void {
    this.#data.push(join([pushSigned([0, 0x41], offset), [0x0b], sized(bytes)]));
  }

  finish(): Uint8Array<ArrayBuffer> {
    const imports = this.#functions
      .slice(0, this.#importCount)
      .map((callee) => [...text("env"), ...text(callee.name), 0, this.typeIndex(callee)]);
    // A minimum of all 65,536 pages lets V8 drop the bounds checks of constant addresses.
    imports.push(pushUnsigned([...text("env"), ...text("memory"), 2, 0], 65536));
    const declarations = this.#functions.slice(this.#importCount).map((callee) => [this.typeIndex(callee)]);
    const elements = this.#tables.map((functions, table) =>
      join([
        [2, table, 0x41, 0, 0x0b, 0],
        list(functions.map((callee) => pushUnsigned([], this.functionIndex(callee)))),
      ]),
    );
    return join([
      [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
      section(
        1,
        this.#types.map((key) => Array.from(key, (character) => character.charCodeAt(0))),
      ),
      section(2, imports),
      section(3, declarations),
      section(
        4,
        this.#tables.map((functions) => pushUnsigned([0x70, 0], functions.length)),
      ),
      section(7, this.#exports),
      section(9, elements),
      section(10, this.#bodies),
      section(11, this.#data),
    ]);
  }
}

function totalLength(parts: readonly Bytes[]): number {
  return parts.reduce((total, part) => total + part.length, 0);
}

function join(parts: readonly Bytes[]): Uint8Array<ArrayBuffer> {
  const joined = new Uint8Array(totalLength(parts));
  let position = 0;
  for (const part of parts) {
    joined.set(part, position);
    position += part.length;
  }
  return joined;
}

function sized(...parts: Bytes[]): Bytes {
  return join([pushUnsigned([], totalLength(parts)), ...parts]);
}

function list(items: readonly Bytes[]): Bytes {
  return join([pushUnsigned([], items.length), ...items]);
}

function section(id: number, items: readonly Bytes[]): Bytes {
  return join([[id], sized(list(items))]);
}

function text(name: string): number[] {
  return [name.length, ...Array.from(name, (character) => character.charCodeAt(0))];
}
