// The empty program that a library target is loaded into.

import { identify, MachO, MalformedImage, PLATFORMS, Protection, slices } from "@premain/macho-parser";
import { InputError, LIBSYSTEM } from "@premain/phase";
import {
  Command,
  command,
  commandWithPath,
  FileType,
  headerAndCommands,
  segmentCommand,
  words,
} from "./mach-o-writer.ts";

const PAGE = 0x4000;
const FAT_MAGIC = 0xcafebabe;
/** `mov w0, #0; ret`. Only an arm64 host is ever run. */
const MAIN = [0x52800000, 0xd65f03c0];
const MAIN_OFFSET = PAGE - 4 * MAIN.length;

function hostSlice(
  { header, buildVersions }: MachO,
  libraryPath: string,
  runPaths: readonly string[],
): Buffer {
  const base = header.is64Bit ? 2 ** 32 : PAGE;
  const { platform = "macOS", minimumOs = 0, sdk = 0 } = buildVersions.at(0) ?? {};
  const start = headerAndCommands(header, FileType.execute, "PIE", [
    segmentCommand(header, "__PAGEZERO", [0, base, 0, 0], 0),
    segmentCommand(header, "__TEXT", [base, PAGE, 0, PAGE], Protection.READ | Protection.EXECUTE),
    segmentCommand(header, "__LINKEDIT", [base + PAGE, PAGE, PAGE, 0], Protection.READ),
    commandWithPath(Command.loadDylinker, "/usr/lib/dyld"),
    command(Command.uuid, Buffer.from("premain host app")),
    command(Command.buildVersion, words(PLATFORMS.indexOf(platform), minimumOs, sdk || minimumOs, 0)),
    command(Command.main, words(MAIN_OFFSET, 0, 0, 0)),
    ...[libraryPath, LIBSYSTEM].map((path) => commandWithPath(Command.loadDylib, path, 0, 0, 0)),
    ...runPaths.map((path) => commandWithPath(Command.rpath, path)),
  ]);
  return Buffer.concat([Buffer.concat([start], MAIN_OFFSET), words(...MAIN)]);
}

/** A sound file of a kind that no loader takes. */
export class NeverLoaded extends InputError {}

const LINKED_IN = "Its code runs as part of the program that links it: use that as the target";
const NEVER_LOADED: Readonly<Record<string, string>> = {
  object: `is an object file. ${LINKED_IN}`,
  dsym: "holds only debug symbols: use the program that they describe as the target",
  "dylib-stub": "is a stub for the linker, and has no code: use the real library as the target",
};

function loadableSlices(name: string, bytes: Uint8Array): MachO[] {
  const all = identify(bytes) === "archive" ? [] : slices(bytes);
  if (all.length === 0 || all.some((slice) => identify(slice.bytes) === "archive"))
    throw new NeverLoaded(`${name} is a static library. ${LINKED_IN}`);
  const libraries = all.map((slice) => new MachO(slice.bytes));
  const { fileType } = libraries[0].header;
  if (fileType === "dylib" || fileType === "bundle") return libraries;
  const reason = NEVER_LOADED[fileType] ?? `is no program or library: its Mach-O file type is '${fileType}'`;
  throw new NeverLoaded(`${name} ${reason}`);
}

/** An executable that links just this library, with a slice for each of the library's, for the same OS. */
export function hostProgramFor(
  name: string,
  bytes: Uint8Array,
  libraryPath: string,
  runPaths: readonly string[],
): Uint8Array {
  try {
    const libraries = loadableSlices(name, bytes);
    const hosts = libraries.map((library) => hostSlice(library, libraryPath, runPaths));
    if (hosts.length === 1) return hosts[0];
    const table = libraries.flatMap(({ header }, index) => [
      header.cpuType,
      header.cpuSubtype,
      (index + 1) * PAGE,
      PAGE,
      Math.log2(PAGE),
    ]);
    return Buffer.concat([
      Buffer.concat([words(FAT_MAGIC, hosts.length, ...table).swap32()], PAGE),
      ...hosts,
    ]);
  } catch (error) {
    throw error instanceof MalformedImage
      ? new InputError(`${name} is damaged or cut short: ${error.message}`)
      : error;
  }
}
