import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { scratchFolder } from "../../../fixtures/scratch.ts";

export const BIN = fileURLToPath(new URL("../dist/bin.cjs", import.meta.url));

/** Runs the built command, with a cache of its own and nothing else in its environment. */
export function premain(args, { env = {}, ...options } = {}) {
  return spawnSync(process.execPath, [BIN, ...args], {
    encoding: "utf8",
    env: { PREMAIN_CACHE_DIR: scratchFolder(), ...env },
    ...options,
  });
}
