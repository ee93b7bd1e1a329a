import { closeSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import { identify, slices } from "../src/index.ts";

function startOf(path) {
  const file = openSync(path);
  const start = new Uint8Array(8);
  readSync(file, start);
  closeSync(file);
  return start;
}

/** The paths of the thin and fat Mach-O files under a folder. */
export function imagesUnder(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return imagesUnder(path);
    const kind = entry.isFile() && identify(startOf(path));
    return kind === "mach-o" || (kind === "fat" && identify(slices(readFileSync(path))[0].bytes) === "mach-o")
      ? [path]
      : [];
  });
}
