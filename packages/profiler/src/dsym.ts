import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { identify, MachO, MalformedImage, slices } from "@premain/macho-parser";
import { type Diagnostic, InputError, plainReason, type Rename } from "@premain/phase";
import type { ImageProfile } from "./profile-report.ts";

/** Enough for an .xcarchive: dSYMs/App.app.dSYM/Contents/Resources/DWARF/App. */
const DEEPEST = 8;

/** The symbol tables that one `--dsym` holds. */
export interface Dsym {
  readonly path: string;
  readonly files: readonly MachO[];
}

function* dwarfFiles(folder: string, depth: number): Generator<string> {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && depth < DEEPEST) yield* dwarfFiles(path, depth + 1);
    else if (entry.isFile() && /(^|[\\/])DWARF[\\/]?$/.test(folder)) yield path;
  }
}

/** Reads a `.dSYM`, a folder that holds some, the file inside one, or an unstripped copy of an image. */
export function readDsym(path: string): Dsym {
  try {
    const paths = statSync(path).isDirectory() ? [...dwarfFiles(path, 0)] : [path];
    const files = paths
      .map((each) => readFileSync(each))
      .filter((bytes) => ["fat", "mach-o"].includes(identify(bytes)))
      .flatMap((bytes) => slices(bytes).map((slice) => new MachO(slice.bytes)));
    if (files.length === 0)
      throw new InputError("it holds no symbols. Give a .dSYM, or a folder of them, unzipped");
    return { path, files };
  } catch (error) {
    throw new InputError(`--dsym ${path}: ${plainReason(error)}`);
  }
}

function nameAt(file: MachO, offset: number): string | undefined {
  try {
    const nearest = file.symbols.nearest(file.preferredAddress + offset);
    return (
      nearest &&
      `${nearest.symbol.name.replace(/^_/, "")}${nearest.distance === 0 ? "" : ` + ${nearest.distance}`}`
    );
  } catch (error) {
    if (error instanceof MalformedImage) return undefined;
    throw error;
  }
}

/** Names each `image+0x…` from the symbols that have that image's UUID. Another build's would give wrong names. */
export function dsymNames(
  dsyms: readonly Dsym[],
  images: readonly ImageProfile[],
): { rename: Rename; diagnostics: Diagnostic[] } {
  const matches = ({ uuid }: MachO): ImageProfile[] =>
    images.filter((image) => uuid !== undefined && image.uuid === uuid);
  const byImage = new Map(
    dsyms.flatMap(({ files }) =>
      files.flatMap((file) => matches(file).map(({ name }) => [name, file] as const)),
    ),
  );
  const diagnostics = dsyms
    .filter(
      ({ files }) => images.some(({ uuid }) => uuid) && files.every((file) => matches(file).length === 0),
    )
    .map(
      ({ path, files }): Diagnostic => ({
        code: "dsym-mismatch",
        severity: "warning",
        message: `${path} is from another build, so its names are not used`,
        cause: `No loaded image has the UUID ${files
          .slice(0, 3)
          .map(({ uuid }) => uuid)
          .join(" or ")}.`,
        fix: "Give the dSYM that was made with this binary.",
      }),
    );
  if (byImage.size === 0) return { rename: (text) => text, diagnostics };
  const names = [...byImage.keys()].map((name) => name.replace(/[^\w]/g, "\\$&"));
  const unnamed = new RegExp(`(?<![\\w.-])(${names.join("|")})\\+(0x[\\da-f]+)`, "g");
  const rename: Rename = (text) =>
    text.replace(unnamed, (whole, image: string, offset: string) => {
      const file = byImage.get(image);
      return (file && nameAt(file, Number(offset))) ?? whole;
    });
  return { rename, diagnostics };
}
