import { defineConfig } from "tsup";
import { precomputeInterpreter } from "../arm64/precompute-interpreter.ts";

// Everything is bundled, from source: resolving and reading a hundred modules takes longer than a small launch.
export default defineConfig({
  entry: ["src/bin.ts"],
  format: "cjs",
  target: "node20",
  tsconfig: "../../tsconfig.json",
  noExternal: [/./],
  splitting: true,
  shims: true,
  treeshake: true,
  esbuildPlugins: [precomputeInterpreter],
  clean: true,
});
