import type { Options } from "tsup";
import { wasmFile } from "./src/demangle/wasm-file.ts";

/** For a bundled CommonJS build: copies the demangler's WebAssembly beside the chunks, to be read when it is needed. */
export const copyDemangler: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "copy-demangler",
  setup(build) {
    build.initialOptions.loader = { ...build.initialOptions.loader, ".wasm": "file" };
    build.onLoad({ filter: /demangle[\\/]wasm-file\.ts$/ }, () => ({
      contents: `import { dirname, join } from "node:path";
        import file from ${JSON.stringify(wasmFile())};
        export function wasmFile() { return join(dirname(__filename), file); }`,
    }));
  },
};
