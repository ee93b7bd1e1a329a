import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import type { Options } from "tsup";

/** Bundles the profile page now, so that writing one needs neither esbuild nor the charting libraries. */
export const inlinePage: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "inline-page",
  setup(build) {
    build.onLoad({ filter: /html[\\/]assets\.ts$/ }, ({ path }) => {
      // It runs where it lies: bundled into a configuration, it would not find its own package's esbuild.
      const script = `import { pageAssets } from ${JSON.stringify(pathToFileURL(path))}; console.log(JSON.stringify(pageAssets()));`;
      const assets = execFileSync(
        process.execPath,
        ["--import=tsx", "--input-type=module", "--eval", script],
        { maxBuffer: 2 ** 26 },
      );
      return { contents: `export function pageAssets() { return ${assets.toString().trim()}; }` };
    });
  },
};
