// A build replaces this module with its result, so esbuild and the charting libraries are needed only in the source tree.
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { licenceNotices } from "../../../../scripts/licences.ts";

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
  const notices = licenceNotices(used, folder);
  // A browser drops carriage returns before it checks the script's hash.
  const comment = notices.join("\n\n").replace(/\*\/|\r/g, "");
  return { script: `${output(".js")}/*\n${comment}\n*/`, style: output(".css") };
}
