import { readFile } from "node:fs/promises";
import type { Options } from "tsup";

/** commander loads `child_process`, and with it the network modules, for a feature that we do not use. */
export const deferChildProcess: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "defer-child-process",
  setup(build) {
    build.onLoad({ filter: /[\\/]commander[\\/]lib[\\/]command\.js$/ }, async ({ path }) => {
      const eager = "require('node:child_process')";
      return {
        contents: (await readFile(path, "utf8")).replace(
          eager,
          `new Proxy({}, { get: (_, name) => ${eager}[name] })`,
        ),
      };
    });
  },
};
