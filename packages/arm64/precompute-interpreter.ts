import type { Options } from "tsup";
import { generateInterpreter } from "./src/interpreter/generate.ts";

/** Runs the interpreter's generator now, so that a launch only has to decode its output. */
export const precomputeInterpreter: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "precompute-interpreter",
  setup(build) {
    build.onLoad({ filter: /interpreter[\\/]bytes\.ts$/ }, () => {
      // Each is in a function, so that V8 leaves the one that is not needed unread.
      const parts = (["common", "vector"] as const).map(
        (part) => `${part}: () => "${Buffer.from(generateInterpreter(part)).toString("base64")}"`,
      );
      return {
        contents: `const parts = { ${parts} };
          export function interpreterBytes(part) { return Buffer.from(parts[part](), "base64"); }`,
      };
    });
  },
};
