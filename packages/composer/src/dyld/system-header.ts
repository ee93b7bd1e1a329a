import { type Address, alignUp, type Guest } from "@premain/phase/guest";

const MH_MAGIC_64 = 0xfeedfacf;
const CPU_TYPE_ARM64 = 0x0100000c;
const MH_DYLIB = 6;
/** `MH_NOUNDEFS`, `MH_DYLDLINK`, `MH_TWOLEVEL` and `MH_DYLIB_IN_CACHE`. */
const FLAGS = 0x80000085;
const LC_SEGMENT_64 = 0x19;
const LC_ID_DYLIB = 0xd;
const HEADER_SIZE = 32;
const SEGMENT_SIZE = 72;
const DYLIB_SIZE = 24;
const VERSION_1 = 0x10000;

/** A Mach header for a modelled library, since programs walk the load commands of every image. It has no sections. */
export function placeSystemHeader(
  { heap, memory }: Guest,
  installName: string,
): { address: Address; size: number } {
  const name = Buffer.from(installName);
  const idSize = alignUp(DYLIB_SIZE + name.length + 1, 8);
  const size = HEADER_SIZE + SEGMENT_SIZE + idSize;
  const address = heap.allocate(size);
  const writeWords = (at: Address, ...words: number[]): void =>
    memory.write(at, new Uint8Array(Uint32Array.from(words).buffer));
  writeWords(address, MH_MAGIC_64, CPU_TYPE_ARM64, 0, MH_DYLIB, 2, SEGMENT_SIZE + idSize, FLAGS);

  const segment = address + HEADER_SIZE;
  writeWords(segment, LC_SEGMENT_64, SEGMENT_SIZE);
  memory.write(segment + 8, Buffer.from("__TEXT"));
  memory.setPointer(segment + 24, address);
  writeWords(segment + 32, size, 0, 0, 0, size, 0, 5, 5);

  const id = segment + SEGMENT_SIZE;
  writeWords(id, LC_ID_DYLIB, idSize, DYLIB_SIZE, 0, VERSION_1, VERSION_1);
  memory.write(id + DYLIB_SIZE, name);
  return { address, size };
}
