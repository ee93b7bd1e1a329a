import type { ImageFile } from "@premain/phase";
import { CpuType, hex, type MachO, Protection } from "../index.ts";
import type { Fault } from "./fault.ts";
import { isPageZero, mappedSegments } from "./image-file.ts";
import { ALWAYS } from "./policy.ts";

const DYLD = "/usr/lib/dyld";
const RELINK =
  "Link the program again with Apple's ld or ld64.lld, and check the tools that edit it afterwards.";

/** What `strerror` says for the two errors of `execve`. */
const badMachO = (cause: string, fix = RELINK): Fault => ({
  code: "malformed",
  message: "Malformed Mach-o file (EBADMACHO)",
  cause,
  fix,
  fatalOn: ALWAYS,
});
const badExecutable = (cause: string, fix = RELINK): Fault => ({
  code: "malformed",
  message: "Bad executable (or shared library) (EBADEXEC)",
  cause,
  fix,
  fatalOn: ALWAYS,
});

/** What xnu's `load_machfile` refuses in a program. */
export function* kernelFaults(image: MachO, file: ImageFile): Generator<Fault> {
  const isArm64 = image.header.cpuType === CpuType.arm64;
  yield* layoutFaults(image, isArm64);
  yield* dylinkerFaults(image, isArm64);
  if (isArm64 && !image.hasFlag("PIE")) {
    yield badExecutable(
      "An arm64 program must be position independent, and this one lacks MH_PIE.",
      "Link without -no_pie.",
    );
  }
  if (image.buildVersions.length > 1) yield badMachO("A program may have only one version command.");
  const entries = image.commands("main").length + image.commands("thread", "LC_UNIXTHREAD").length;
  if (entries !== 1 && file.platform !== "driverKit") {
    yield badExecutable(`A program needs one LC_MAIN or LC_UNIXTHREAD, and this one has ${entries}.`);
  } else if (entries === 1 && !startsInCode(image)) {
    yield badMachO("The entry point lies outside the program's executable segments.");
  }
}

function startsInCode(image: MachO): boolean {
  const entry = image.entryPoint;
  const segment = entry && image.segmentAt(image.preferredAddress + entry.offset);
  return ((segment?.initialProtection ?? 0) & Protection.EXECUTE) !== 0;
}

function* layoutFaults(image: MachO, isArm64: boolean): Generator<Fault> {
  const pageSize = isArm64 ? 0x4000 : 0x1000;
  const stored = mappedSegments(image).filter((segment) => segment.fileSize > 0);
  const unaligned = stored.find((segment) => segment.fileOffset % pageSize !== 0);
  if (unaligned) {
    yield badMachO(
      `Segment ${unaligned.name} starts at file offset ${hex(unaligned.fileOffset)}, which is not a multiple of the ${pageSize / 1024} KiB page.`,
    );
  }

  const code = Protection.READ | Protection.EXECUTE;
  const headers = stored.filter((segment) => segment.fileOffset === 0);
  if (headers.length !== 1 || (headers[0].initialProtection & code) !== code) {
    yield badMachO("Exactly one segment must map the header, and it must be readable and executable.");
  }

  const needed = isArm64 ? 2 ** 32 : 0x1000;
  const size = image.segments.find(isPageZero)?.size ?? 0;
  if (image.header.is64Bit && size < needed && !image.hasFlag("IMPLICIT_PAGEZERO")) {
    yield badMachO(
      `__PAGEZERO has ${hex(size)} bytes, and ${image.arch} needs ${hex(needed)}.`,
      "Link without -pagezero_size.",
    );
  }
}

function* dylinkerFaults(image: MachO, isArm64: boolean): Generator<Fault> {
  const dylinkers = image.commands("string", "LC_LOAD_DYLINKER");
  if (isArm64 && !image.hasFlag("DYLDLINK")) {
    yield badExecutable("An arm64 program cannot be linked statically.", "Link without -static.");
  } else if (
    dylinkers.length > 1 ||
    (dylinkers.length === 0 && (isArm64 || image.entryPoint?.kind === "main"))
  ) {
    yield badExecutable(
      `A dynamic program needs one LC_LOAD_DYLINKER, and this one has ${dylinkers.length}.`,
    );
  } else if (dylinkers.length === 1 && dylinkers[0].value !== DYLD) {
    yield badMachO(`LC_LOAD_DYLINKER names '${dylinkers[0].value}', and only ${DYLD} is allowed.`);
  }
}
