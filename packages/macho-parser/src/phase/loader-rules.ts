import { baseSystem, formatVersion, type ImageFile } from "@premain/phase";
import { type MachO, Protection, SegmentFlag } from "../index.ts";
import type { Fault } from "./fault.ts";
import * as policy from "./policy.ts";

const RELINK = "Link it again with a current linker, and check the tools that edit it afterwards.";
const { READ, WRITE, EXECUTE } = Protection;

/** What dyld refuses in any image, in dyld's words. */
export function* loaderFaults(image: MachO, file: ImageFile): Generator<Fault> {
  const builtWith = `It was built with the ${baseSystem(file.platform)} ${formatVersion(file.sdk)} SDK`;
  const gated = (what: string): string =>
    `${builtWith}. Loaders from spring 2025 on refuse ${what} in images from recent SDKs.`;

  for (const path of repeated(image.rpaths)) {
    yield {
      code: "duplicate-rpath",
      message: `duplicate LC_RPATH '${path}'`,
      cause: gated("a repeated run path"),
      fix: "Delete the repeat with install_name_tool -delete_rpath and sign again, then fix the step that adds it.",
      fatalOn: policy.rejectsDuplicateRunPaths(file),
      otherwise: "warning",
    };
  }
  for (const path of repeated(image.dependencies.map((dependency) => dependency.path))) {
    yield {
      code: "duplicate-dylib",
      message: `duplicate linked dylib '${path}'`,
      cause: gated("a library that is linked twice"),
      fix: "Link the library once. Look for an install_name_tool -change that gives two libraries one name.",
      fatalOn: policy.rejectsDuplicateLinks(file),
      otherwise: "warning",
    };
  }
  if (!file.uuid) {
    yield {
      code: "missing-uuid",
      message: "missing LC_UUID load command",
      cause: gated("a missing UUID"),
      fix: "Link without -no_uuid, or update the linker.",
      fatalOn: policy.rejectsMissingUuid(file),
      otherwise: "warning",
    };
  }
  yield* commandFaults(image, file);
  for (const [message, fatalOn] of structureProblems(image, file))
    yield { code: "malformed", message, fix: RELINK, fatalOn };
}

function* commandFaults(image: MachO, file: ImageFile): Generator<Fault> {
  if (image.commands("linkedit-data", "LC_DYLD_CHAINED_FIXUPS").length > 0) {
    yield {
      code: "minimum-os",
      message: "load command 0x80000034 is unknown",
      cause: `It was built for ${baseSystem(file.platform)} ${formatVersion(file.minOS)} with chained fixups, which older loaders cannot read.`,
      fix: "Build it for the program's deployment target without -fixup_chains, or raise that target.",
      fatalOn: policy.rejectsChainedFixups(file),
    };
  }
  const unknown = image.commands("unknown").find((command) => command.required);
  if (unknown) {
    yield {
      code: "not-checked",
      message: `unknown required load command ${unknown.name}`,
      cause:
        "A loader that does not know this command refuses the image. It is damaged, or newer than premain.",
      fix: "Update premain, or build with an older deployment target.",
      fatalOn: undefined,
      otherwise: "warning",
    };
  }
}

function* structureProblems(
  image: MachO,
  file: ImageFile,
): Generator<[message: string, fatalOn: policy.FatalOn]> {
  const hasOtherPermissions = (name: string, expected: number): boolean =>
    (image.segment(name)?.initialProtection ?? expected) !== expected;

  if (file.kind === "dylib" && !image.dylibId) yield ["MH_DYLIB is missing LC_ID_DYLIB", policy.ALWAYS];
  if (image.commands("uuid").length > 1)
    yield ["too many LC_UUID load commands", policy.rejectsSecondUuid(file)];
  // libSystem's own parts lie at the bottom of every graph.
  if (image.dependencies.length === 0 && !image.dylibId?.path.includes("/usr/lib/system/")) {
    yield [
      "missing LC_LOAD_DYLIB (must link with at least libSystem.dylib)",
      policy.rejectsLinkingNothing(file),
    ];
  }
  for (const name of repeated(image.segments.map((segment) => segment.name))) {
    yield [`duplicate segment name '${name}'`, policy.rejectsDuplicateSegments(file)];
  }
  if (hasOtherPermissions("__TEXT", READ | EXECUTE))
    yield ["__TEXT segment permissions is not 'r-x'", policy.rejectsTextPermissions(file)];
  if (hasOtherPermissions("__LINKEDIT", READ))
    yield ["__LINKEDIT segment permissions is not 'r--'", policy.rejectsWritableLinkedit(file)];
  for (const name of ["__DATA", "__DATA_CONST"].filter((each) => hasOtherPermissions(each, READ | WRITE))) {
    yield [`${name} segment permissions is not 'rw-'`, policy.rejectsDataPermissions(file)];
  }
  const constants = image.segment("__DATA_CONST");
  const forSharedCache =
    image.hasFlag("DYLIB_IN_CACHE") || image.commands("linkedit-data", "LC_SEGMENT_SPLIT_INFO").length > 0;
  if (constants && !(constants.flags & SegmentFlag.READ_ONLY) && !forSharedCache) {
    yield ["__DATA_CONST segment missing SG_READ_ONLY flag", policy.rejectsDataPermissions(file)];
  }
}

function repeated(names: readonly string[]): Set<string> {
  const seen = new Set<string>();
  return new Set(names.filter((name) => seen.size === seen.add(name).size));
}

/** An encrypted image launches on its owner's device, but premain cannot run what it cannot read. */
export function* encryptionFaults(file: ImageFile, purpose: "launch" | "check"): Generator<Fault> {
  if (!file.encrypted) return;
  yield {
    code: "encrypted",
    message:
      purpose === "check"
        ? "encrypted by the App Store, so its code and most Objective-C names were not checked"
        : "encrypted by the App Store, so it cannot be run",
    cause: `FairPlay covers ${file.encrypted.size} bytes of it, and premain never decrypts.`,
    fix: "Use the build that was uploaded, such as the one in the .xcarchive.",
    fatalOn: purpose === "launch" ? policy.ALWAYS : undefined,
    otherwise: "note",
  };
}
