import { createRequire } from "node:module";

/** A bundled build replaces this module, and keeps a copy of the file beside its own. */
export function wasmFile(): string {
  return createRequire(import.meta.url).resolve("gecko-profiler-demangle/index_bg.wasm");
}
