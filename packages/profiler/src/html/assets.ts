// A build replaces this module with its result, so esbuild and the charting libraries are needed only in the source tree.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

export interface PageAssets {
  readonly script: string;
  readonly style: string;
}

export function pageAssets(): PageAssets {
  const folder = fileURLToPath(new URL("../../page", import.meta.url));
  const { outputFiles, metafile } = buildSync({
    absWorkingDir: folder,
    entryPoints: ["main.ts"],
    outdir: "out",
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    target: "es2022",
    legalComments: "none",
  });
  const output = (extension: string): string =>
    outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? "";
  const used = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const libraries = new Set(
    used.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  const notices = [...libraries].sort().map((library) => licenceOf(join(folder, library)));
  // A browser drops carriage returns before it checks the script's hash.
  const comment = notices.join("\n\n").replace(/\*\/|\r/g, "");
  return { script: `${output(".js")}/*\n${comment}\n*/`, style: output(".css") };
}

function licenceOf(library: string): string {
  const { name, version } = JSON.parse(readFileSync(join(library, "package.json"), "utf8"));
  const texts = readdirSync(library).filter((file) => /^licen[cs]e/i.test(file));
  return [
    `${name} ${version}`,
    ...texts.map((file) => readFileSync(join(library, file), "utf8").trim()),
  ].join("\n");
}
