// The Firefox Profiler's demangler. Its own JavaScript needs a bundler, and cannot recover from a trap.
import { readFileSync } from "node:fs";
import { wasmFile } from "./wasm-file.ts";

interface Engine {
  readonly memory: { readonly buffer: ArrayBuffer };
  __wbindgen_malloc(size: number, alignment: number): number;
  __wbindgen_free(address: number, size: number, alignment: number): void;
  /** Frees its argument. */
  demangle_any(address: number, size: number): [address: number, size: number];
}

declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { readonly exports: Engine };
};

/**
 * The module's memory section, and the same with a maximum of 1.5 MiB. Substitutions let a name of 300 bytes
 * spell out gigabytes; with the maximum, such a name soon traps.
 */
const MEMORY_SECTION = { unbounded: [5, 3, 1, 0, 17], bounded: [5, 4, 1, 1, 17, 24] } as const;

/** Immutable, so every report shares it. */
let compiled: object | undefined;

function compile(): object {
  const bytes = readFileSync(wasmFile());
  const { unbounded, bounded } = MEMORY_SECTION;
  const at = bytes.indexOf(Uint8Array.from(unbounded));
  return new WebAssembly.Module(
    Buffer.concat([bytes.subarray(0, at), Uint8Array.from(bounded), bytes.subarray(at + unbounded.length)]),
  );
}

/** Gives a function that demangles one ASCII name, or gives `undefined`. Nothing is loaded until it is called. */
export function createEngine(): (mangled: string) => string | undefined {
  let engine: Engine | undefined;
  return (mangled) => {
    compiled ??= compile();
    const imports = { "./index_bg.js": { __wbindgen_init_externref_table(): void {} } };
    engine ??= new WebAssembly.Instance(compiled, imports).exports;
    try {
      const input = engine.__wbindgen_malloc(mangled.length, 1);
      Buffer.from(engine.memory.buffer).write(mangled, input, "latin1");
      const [output, size] = engine.demangle_any(input, mangled.length);
      const text = Buffer.from(engine.memory.buffer, output, size).toString();
      engine.__wbindgen_free(output, size, 1);
      // What it cannot read comes back without its first underscore.
      return mangled.endsWith(text) && text.length >= mangled.length - 1 ? undefined : text;
    } catch {
      engine = undefined;
      return undefined;
    }
  };
}
