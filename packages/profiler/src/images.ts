import { MachO, MalformedImage, SpecialOrdinal } from "@premain/macho-parser";
import { formatVersion, type ImageReport } from "@premain/phase";
import type { LoadedImage } from "@premain/phase/guest";
import type { ImageProfile } from "./profile-report.ts";
import type { RecordedImage } from "./record/recording.ts";

/** Adds what the launch showed to the report's images. */
export function profileImages(
  listed: readonly ImageReport[],
  recorded: ReadonlyMap<number, RecordedImage>,
): ImageProfile[] {
  // A library target's host is loaded first, and is not listed.
  const unlisted = recorded.get(0)?.image.name === listed.at(0)?.name ? 0 : 1;
  const files = new Map(
    [...recorded].flatMap(([index, { image }]) =>
      image.bytes ? [[index, new MachO(image.bytes)] as const] : [],
    ),
  );
  return listed.map((report, position) => {
    const { image, opened, pages } = recorded.get(position + unlisted) ?? {};
    if (!image?.file) return { ...report, opened: opened || undefined };
    const symbols = importCounts(image, files);
    return {
      ...report,
      kind: image.file.kind,
      uuid: image.file.uuid,
      minOS: formatVersion(image.file.minOS),
      opened: opened || undefined,
      bytesMapped: image.file.segments.reduce((total, { fileSize }) => total + fileSize, 0),
      pages,
      links: image.dependencies.map(({ image: library, installName, kind }, index) => ({
        image: library === undefined ? undefined : library - unlisted,
        installName,
        kind,
        symbols: symbols[index],
      })),
    };
  });
}

/** For each dependency, how many symbols name it, or `undefined` where that would mislead. */
function importCounts(
  { index, dependencies }: LoadedImage,
  files: ReadonlyMap<number, MachO>,
): (number | undefined)[] {
  const file = files.get(index);
  if (!file?.hasFlag("TWOLEVEL")) return [];
  try {
    const { imports } = file.fixups;
    const names = dependencies.map(() => new Set<string>());
    const searched: number[] = [];
    for (const [entry, ordinal] of imports.ordinal.entries()) {
      if (ordinal === SpecialOrdinal.flat || ordinal === SpecialOrdinal.weak) searched.push(entry);
      else names[ordinal - 1]?.add(imports.name(entry));
    }
    return dependencies.map(({ image, installName }, position) => {
      if (names[position].size > 0 || image === undefined) return names[position].size;
      const library = files.get(image);
      // Of the system's libraries, only the C++ ones have weak definitions.
      const mayDefine = (entry: number): boolean =>
        library
          ? library.dependencies.some(({ kind }) => kind === "reexport") ||
            library.exports.findBytes(file.bytes, imports.nameOffset[entry]) !== undefined
          : imports.ordinal[entry] === SpecialOrdinal.flat || installName.includes("c++");
      return searched.some(mayDefine) ? undefined : 0;
    });
  } catch (error) {
    if (error instanceof MalformedImage) return [];
    throw error;
  }
}
