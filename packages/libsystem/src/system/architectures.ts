import {
  type Address,
  type Exports,
  type Guest,
  guestState,
  hostFunction,
  int,
  none,
  ptr,
  struct,
  unmodelled,
} from "@premain/phase/guest";
import { DEVICE } from "./device.ts";

const archInfo = struct("NXArchInfo", {
  name: ptr,
  type: int,
  subtype: int,
  byteOrder: int,
  description: ptr,
});
const [ARM64, X86_64] = [0x0100000c, 0x01000007];
const LITTLE_ENDIAN = 1;
const ANY_SUBTYPE = -1;
/** The high byte of a subtype holds capabilities. */
const SUBTYPE_BITS = 0xffffff;

/** The first of each type stands for its family. */
const ARCHITECTURES = [
  { name: "arm64", type: ARM64, subtype: 0, description: "ARM64" },
  { name: "arm64v8", type: ARM64, subtype: 1, description: "arm64v8" },
  { name: "arm64e", type: ARM64, subtype: 2, description: "arm64e" },
  { name: "x86_64", type: X86_64, subtype: 3, description: "Intel x86-64" },
];

const records = guestState(({ heap, memory }: Guest): Address[] =>
  ARCHITECTURES.map(({ name, type, subtype, description }) => {
    const address = heap.allocate(archInfo.size);
    const texts = { name: heap.allocateString(name), description: heap.allocateString(description) };
    memory.store(archInfo, address, { ...texts, type, subtype, byteOrder: LITTLE_ENDIAN });
    return address;
  }),
);

function fromCpuType(guest: Guest, type: number, subtype: number): Address {
  const index = ARCHITECTURES.findIndex(
    (each) => each.type === type && (subtype === ANY_SUBTYPE || each.subtype === (subtype & SUBTYPE_BITS)),
  );
  return records(guest)[index] ?? unmodelled(`the architecture of the CPU type ${type}, subtype ${subtype}`);
}

/** The look-ups of `<mach-o/arch.h>`, which crash reporters use to name the processor. */
export const archHeader = (): Exports => ({
  NXGetLocalArchInfo: hostFunction([], ptr, (guest) => fromCpuType(guest, DEVICE.cpuType, DEVICE.cpuSubtype)),
  NXGetArchInfoFromCpuType: hostFunction([int, int], ptr, fromCpuType),
  NXGetArchInfoFromName: hostFunction([ptr], ptr, (guest, address) => {
    const name = guest.memory.cString(address);
    return (
      records(guest)[ARCHITECTURES.findIndex((each) => each.name === name)] ??
      unmodelled(`the architecture ${name}`)
    );
  }),
  // Every record is from the table, and those are never freed.
  NXFreeArchInfo: hostFunction([ptr], none, () => {}),
});
