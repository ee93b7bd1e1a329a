import { archiveMembers, identify, MachO, slices } from "@premain/macho-parser";
import { InputError } from "@premain/phase";

export interface FoundImage {
  readonly image: MachO;
  /** Its name in a static archive. */
  readonly member?: string;
}

export interface Contents {
  readonly images: readonly FoundImage[];
  /** Archive members that are not Mach-O, such as LLVM bitcode. */
  readonly skipped: readonly string[];
}

/** Every image in a thin file, a fat file or a static archive, or those of one architecture. */
export function readContents(name: string, bytes: Uint8Array, arch: string | undefined): Contents {
  const kind = identify(bytes);
  if (kind === "unknown")
    throw new InputError(
      `${name} is ${bytes.length === 0 ? "empty" : "not a Mach-O file or static archive"}`,
    );
  const parts = (kind === "fat" ? slices(bytes).map((slice) => slice.bytes) : [bytes]).flatMap(
    (part): { name?: string; bytes: Uint8Array }[] =>
      identify(part) === "archive" ? archiveMembers(part) : [{ bytes: part }],
  );
  const isImage = (part: (typeof parts)[number]): boolean =>
    part.name === undefined || identify(part.bytes) === "mach-o";
  const all = parts.filter(isImage).map((part) => ({ image: new MachO(part.bytes), member: part.name }));
  const images = all.filter(({ image }) => arch === undefined || image.arch === arch);
  if (images.length === 0) {
    const present = [...new Set(all.map(({ image }) => image.arch))].join(", ");
    throw new InputError(
      present
        ? `${name} has no ${arch} slice: it has ${present}`
        : `${name} is an archive with no Mach-O members`,
    );
  }
  for (const { image } of images) requireComplete(image);
  return { images, skipped: parts.flatMap((part) => (isImage(part) ? [] : (part.name ?? []))) };
}

/** The parser is lazy, so a view that reads only the start of a cut-off file would not notice. */
function requireComplete({ segments, view }: MachO): void {
  for (const { name, fileOffset, fileSize } of segments) {
    if (fileSize > 0) view.require(fileOffset, fileSize, `segment '${name}'`);
  }
}
