import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const packages = fileURLToPath(new URL("packages", import.meta.url));
const ORACLE = "**/*.oracle.test.ts";
const REAL = "**/*.real.test.ts";

export default defineConfig({
  resolve: {
    // Tests import the source, as tsconfig.json's paths do, so they need no rebuild.
    alias: [
      { find: /^@premain\/([^/]+)\/(.+)$/, replacement: `${packages}/$1/src/$2/index.ts` },
      { find: /^@premain\/([^/]+)$/, replacement: `${packages}/$1/src/index.ts` },
    ],
  },
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // No package keeps global state, so test files can share one load of the source.
    isolate: false,
    maxWorkers: "100%",
    experimental: { fsModuleCache: true },
    projects: [
      { extends: true, test: { name: "unit", exclude: ["**/node_modules/**", ORACLE, REAL] } },
      { extends: true, test: { name: "oracle", include: [ORACLE] } },
      { extends: true, test: { name: "real", include: [REAL] } },
    ],
  },
});
