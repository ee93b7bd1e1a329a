import {
  BindKind,
  type Fixups,
  formatVersion,
  HeaderFlag,
  hex,
  type MachO,
  MalformedImage,
  readCodeSignature,
  readObjc,
} from "@premain/macho-parser";
import type { ImageReport } from "@premain/phase";
import type { Output } from "./output.ts";
import { counted, field, flagNames } from "./view.ts";

/** The fields that every image has in JSON. */
interface Summary {
  readonly arch: string;
  readonly fileType: string;
  readonly flags: readonly string[];
  readonly uuid?: string;
  readonly installName?: string;
  readonly platforms: readonly { readonly platform: string; readonly minOS: string; readonly sdk: string }[];
  readonly entryPoint?: string;
  readonly encrypted: boolean;
  readonly fixups: Required<ImageReport>["fixups"] & Pick<Fixups, "format" | "pointerFormats">;
  readonly objc: Required<ImageReport>["objc"];
}

export function summarize(image: MachO): Summary {
  const { rebases, binds, format, pointerFormats } = image.fixups;
  // Counting follows no pointers.
  const objc = readObjc(image, () => undefined);
  const entry = image.entryPoint;
  return {
    arch: image.arch,
    fileType: image.header.fileType,
    flags: flagNames(image.header.flags, HeaderFlag),
    uuid: image.uuid,
    installName: image.dylibId?.path,
    platforms: image.buildVersions.map(({ platform, minimumOs, sdk }) => ({
      platform,
      minOS: formatVersion(minimumOs),
      sdk: formatVersion(sdk),
    })),
    entryPoint: entry && hex(image.preferredAddress + entry.offset),
    encrypted: image.encryption !== undefined,
    fixups: {
      rebases: rebases.count,
      binds: binds.kind.filter((kind) => kind !== BindKind.weak).length,
      format,
      pointerFormats,
    },
    objc: {
      classes: objc?.count("classlist") ?? 0,
      categories: objc ? objc.count("catlist") + objc.count("catlist2") : 0,
      selectors: objc?.count("selrefs") ?? 0,
    },
  };
}

export function printSummary(image: MachO, output: Output): void {
  const { platforms, fixups, objc, flags, ...summary } = summarize(image);
  for (const { platform, minOS, sdk } of platforms)
    field(output, "Platform", `${platform} ${minOS}${sdk === "0.0" ? "" : ` (SDK ${sdk})`}`);
  field(output, "Install name", summary.installName);
  field(output, "UUID", summary.uuid);
  field(output, "Entry point", summary.entryPoint);
  field(output, "Flags", flags.join(" "));
  field(
    output,
    "Segments",
    image.segments.map(({ name, size }) => `${name || "(unnamed)"} ${formatSize(size)}`).join(", "),
  );
  field(
    output,
    "Links",
    image.dependencies.length > 0 && counted(image.dependencies.length, "library", "libraries"),
  );
  const format = [fixups.format, ...fixups.pointerFormats].join(" ");
  field(
    output,
    "Fixups",
    fixups.format !== "none" &&
      `${counted(fixups.rebases, "rebase")}, ${counted(fixups.binds, "bind")} (${format})`,
  );
  field(output, "Symbols", `${image.symbols.count}, and ${counted(image.exports.list().length, "export")}`);
  const objcCounts = [
    counted(objc.classes, "class", "classes"),
    counted(objc.categories, "category", "categories"),
    counted(objc.selectors, "selector"),
  ];
  field(output, "Objective-C", objc.classes + objc.categories + objc.selectors > 0 && objcCounts.join(", "));
  field(output, "Signature", describeSigner(image));
  field(output, "Encrypted", summary.encrypted && "yes, with FairPlay");
}

function describeSigner(image: MachO): string {
  try {
    const directory = readCodeSignature(image)?.directory;
    if (!directory) return "none";
    const signer = directory.hasFlag("ADHOC") ? "ad hoc" : `team ${directory.teamId ?? "not recorded"}`;
    return `${directory.identifier}, ${signer} (--signature verifies it)`;
  } catch (error) {
    if (error instanceof MalformedImage) return `unreadable: ${error.message}`;
    throw error;
  }
}

function formatSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}
