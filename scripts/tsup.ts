import { readFileSync } from "node:fs";
import type { Options } from "tsup";

/** Build options for the package in the current folder, with one entry for each of its `exports`. */
export function libraryBuild(): Options {
  const manifest: { exports: Record<string, unknown> } = JSON.parse(readFileSync("package.json", "utf8"));
  const entries = Object.keys(manifest.exports).map((subpath) => [
    subpath === "." ? "index" : subpath.slice(2),
    `src/${subpath}/index.ts`,
  ]);
  return {
    entry: Object.fromEntries(entries),
    format: "esm",
    target: "node20",
    tsconfig: "../../tsconfig.build.json",
    dts: { compilerOptions: { ignoreDeprecations: "6.0" } },
    removeNodeProtocol: false,
    clean: true,
  };
}
