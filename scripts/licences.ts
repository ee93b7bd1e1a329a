import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

/** The licence of each library that a bundle took files from. `inputs` are those files, relative to `folder`. */
export function licenceNotices(inputs: readonly string[], folder: string): string[] {
  const libraries = new Set(
    inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  return [...libraries].sort().map((library) => {
    const read = (file: string): string => readFileSync(join(resolve(folder, library), file), "utf8").trim();
    const { name, version, license } = JSON.parse(read("package.json"));
    const texts = readdirSync(resolve(folder, library)).filter((file) => /^licen[cs]e/i.test(file));
    return [`${name} ${version} (${license})`, ...texts.map(read)].join("\n\n");
  });
}
