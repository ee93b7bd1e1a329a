import type { Options } from "tsup";
import { generateInterpreter } from "./src/interpreter/generate.ts";

/** Runs the interpreter's generator now, so that a launch only has to decode its output. */
export const precomputeInterpreter: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "precompute-interpreter",
  setup(build) {
    build.onLoad({ filter: /interpreter[\\/]bytes\.ts$/ }, () => {
      const base64 = Buffer.from(generateInterpreter()).toString("base64");
      return {
        contents: `export function interpreterBytes() { return Buffer.from("${base64}", "base64"); }`,
      };
    });
  },
};
