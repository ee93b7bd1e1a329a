import { CpuType } from "@premain/macho-parser";
import { version } from "@premain/phase";
import { type Address, type Guest, Protection } from "@premain/phase/guest";
import {
  Command,
  type Cpu,
  commandWithPath,
  FileType,
  HEADER_64_SIZE,
  headerAndCommands,
  SEGMENT_64_SIZE,
  segmentCommand,
} from "../mach-o-writer.ts";

const ARM64: Cpu = { is64Bit: true, cpuType: CpuType.arm64, cpuSubtype: 0 };

/** A Mach header for a modelled library, since programs walk the load commands of every image. It has no sections. */
export function placeSystemHeader(
  { heap, memory }: Guest,
  installName: string,
): { address: Address; size: number } {
  const id = commandWithPath(Command.idDylib, installName, 0, version(1), version(1));
  const size = HEADER_64_SIZE + SEGMENT_64_SIZE + id.length;
  const address = heap.allocate(size);
  const text = segmentCommand(
    ARM64,
    "__TEXT",
    [address, size, 0, size],
    Protection.read | Protection.execute,
  );
  memory.write(address, headerAndCommands(ARM64, FileType.dylib, "DYLIB_IN_CACHE", [text, id]));
  return { address, size };
}
