// The empty program that a library target is loaded into.
import { identify, MachO, MalformedImage, slices } from "@premain/macho-parser";
import { InputError, LIBSYSTEM } from "@premain/phase";

const BASE = 0x1_0000_0000n;
const PAGE = 0x4000;
const MH_MAGIC = 0xfeedface;
const MH_EXECUTE = 2;
/** `MH_NOUNDEFS`, `MH_DYLDLINK`, `MH_TWOLEVEL` and `MH_PIE`. */
const FLAGS = 0x200085;
const Command = {
  segment: 0x1,
  loadDylib: 0xc,
  loadDylinker: 0xe,
  segment64: 0x19,
  uuid: 0x1b,
  buildVersion: 0x32,
  rpath: 0x8000001c,
  main: 0x80000028,
};
/** By `PLATFORM_*` number, less one. */
const PLATFORMS =
  "macOS iOS tvOS watchOS bridgeOS macCatalyst iOS-simulator tvOS-simulator watchOS-simulator driverKit visionOS visionOS-simulator".split(
    " ",
  );
/** `mov w0, #0; ret`. Only an arm64 host is ever run. */
const MAIN = [0x52800000, 0xd65f03c0];

function words(...values: number[]): Buffer {
  return Buffer.from(Uint32Array.from(values).buffer);
}

function command(code: number, ...parts: Buffer[]): Buffer {
  const size = Math.ceil(parts.reduce((sum, part) => sum + part.length, 8) / 8) * 8;
  return Buffer.concat([words(code, size), ...parts], size);
}

function withPath(code: number, path: string, ...fields: number[]): Buffer {
  return command(code, words(12 + 4 * fields.length, ...fields), Buffer.from(`${path}\0`));
}

function hostSlice(library: MachO, libraryPath: string, runPaths: readonly string[]): Buffer {
  const { is64Bit, cpuType, cpuSubtype } = library.header;
  const base = is64Bit ? BASE : BigInt(PAGE);
  const segment = (name: string, places: bigint[], protection: number): Buffer => {
    const fields = is64Bit ? Buffer.from(BigUint64Array.from(places).buffer) : words(...places.map(Number));
    return command(
      is64Bit ? Command.segment64 : Command.segment,
      Buffer.concat([Buffer.from(name)], 16),
      fields,
      words(protection, protection, 0, 0),
    );
  };
  const page = BigInt(PAGE);
  const { platform = "macOS", minimumOs = 0, sdk = 0 } = library.buildVersions.at(0) ?? {};
  const commands = [
    segment("__PAGEZERO", [0n, base, 0n, 0n], 0),
    segment("__TEXT", [base, page, 0n, page], 5),
    segment("__LINKEDIT", [base + page, page, page, 0n], 1),
    withPath(Command.loadDylinker, "/usr/lib/dyld"),
    command(Command.uuid, Buffer.from("premain host app")),
    command(Command.buildVersion, words(PLATFORMS.indexOf(platform) + 1, minimumOs, sdk || minimumOs, 0)),
    command(Command.main, words(PAGE - 4 * MAIN.length, 0, 0, 0)),
    ...[libraryPath, LIBSYSTEM].map((path) => withPath(Command.loadDylib, path, 0, 0, 0)),
    ...runPaths.map((path) => withPath(Command.rpath, path)),
  ];
  const size = commands.reduce((sum, each) => sum + each.length, 0);
  const header = words(
    MH_MAGIC + Number(is64Bit),
    cpuType,
    cpuSubtype,
    MH_EXECUTE,
    commands.length,
    size,
    FLAGS,
    ...(is64Bit ? [0] : []),
  );
  return Buffer.concat([Buffer.concat([header, ...commands], PAGE - 4 * MAIN.length), words(...MAIN)]);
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
      Buffer.concat([words(0xcafebabe, hosts.length, ...table).swap32()], PAGE),
      ...hosts,
    ]);
  } catch (error) {
    throw error instanceof MalformedImage
      ? new InputError(`${name} is damaged or cut short: ${error.message}`)
      : error;
  }
}
