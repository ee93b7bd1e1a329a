// `__unwind_info`, as <mach-o/compact_unwind_encoding.h> describes it.
import type { Address, GuestMemory } from "@premain/phase/guest";
import { D0, FP, type Frame, LR, type Procedure } from "./frame.ts";

const Mode = { frameless: 2, dwarf: 3, frame: 4 } as const;
const HAS_LSDA = 0x4000_0000;
const REGULAR_PAGE = 2;
const INDEX_ENTRY_SIZE = 12;
const LOW_24_BITS = 0xff_ffff;

/** Each bit of an encoding that says that a pair of registers is saved, with the first of the pair. */
const SAVED_PAIRS = [
  [0x001, 19],
  [0x002, 21],
  [0x004, 23],
  [0x008, 25],
  [0x010, 27],
  [0x100, D0 + 8],
  [0x200, D0 + 10],
  [0x400, D0 + 12],
  [0x800, D0 + 14],
] as const;

/** The index of the last of `count` ascending keys that is at most `target`, or -1. */
function lastAtMost(count: number, target: number, keyAt: (index: number) => number): number {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (keyAt(middle) <= target) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function restorePairs(frame: Frame, memory: GuestMemory, encoding: number, top: Address): void {
  let at = top;
  for (const [bit, register] of SAVED_PAIRS) {
    if ((encoding & bit) === 0) continue;
    frame.registers[register] = memory.u64(at - 8);
    frame.registers[register + 1] = memory.u64(at - 16);
    at -= 16;
  }
}

function stepFor(encoding: number): Procedure["step"] | undefined {
  switch ((encoding >>> 24) & 0xf) {
    case Mode.frame:
      return (frame, memory) => {
        restorePairs(frame, memory, encoding, frame.address(FP));
        frame.popFrameRecord(memory);
      };
    case Mode.frameless:
      return (frame, memory) => {
        frame.sp += 16 * ((encoding >>> 12) & 0xfff);
        restorePairs(frame, memory, encoding, frame.sp);
        frame.pc = frame.address(LR);
      };
    default:
      return undefined;
  }
}

/** The encoding that covers an offset in the image, and the offset where it starts to apply. */
function searchPage(
  memory: GuestMemory,
  table: Address,
  indexEntry: Address,
  target: number,
): { start: number; encoding: number } | undefined {
  const page = table + memory.u32(indexEntry + 4);
  const entries = page + memory.u16(page + 4);
  const isRegular = memory.u32(page) === REGULAR_PAGE;
  const startAt = (index: number): number =>
    isRegular
      ? memory.u32(entries + 8 * index)
      : memory.u32(indexEntry) + (memory.u32(entries + 4 * index) & LOW_24_BITS);
  const index = lastAtMost(memory.u16(page + 6), target, startAt);
  if (index < 0) return undefined;
  if (isRegular) return { start: startAt(index), encoding: memory.u32(entries + 8 * index + 4) };
  const choice = memory.u8(entries + 4 * index + 3);
  const commonCount = memory.u32(table + 8);
  const encodingAt =
    choice < commonCount
      ? table + memory.u32(table + 4) + 4 * choice
      : page + memory.u16(page + 8) + 4 * (choice - commonCount);
  return { start: startAt(index), encoding: memory.u32(encodingAt) };
}

/** A number is the offset in `__eh_frame` where the search for the function's DWARF description should start. */
export function findCompact(
  memory: GuestMemory,
  image: Address,
  table: Address,
  pc: Address,
): Procedure | number | undefined {
  const target = pc - image;
  const index = table + memory.u32(table + 20);
  const count = memory.u32(table + 24);
  const position = lastAtMost(count, target, (each) => memory.u32(index + INDEX_ENTRY_SIZE * each));
  // The last entry only marks the end of the code.
  if (memory.u32(table) !== 1 || position < 0 || position === count - 1) return undefined;
  const indexEntry = index + INDEX_ENTRY_SIZE * position;
  const found = searchPage(memory, table, indexEntry, target);
  if (found === undefined) return undefined;
  const { start, encoding } = found;
  if (((encoding >>> 24) & 0xf) === Mode.dwarf) return encoding & LOW_24_BITS;
  const step = stepFor(encoding);
  if (step === undefined) return undefined;

  let lsda = 0;
  if (encoding & HAS_LSDA) {
    const first = table + memory.u32(indexEntry + 8);
    const end = table + memory.u32(indexEntry + INDEX_ENTRY_SIZE + 8);
    const match = lastAtMost(Math.floor((end - first) / 8), start, (each) => memory.u32(first + 8 * each));
    if (match >= 0 && memory.u32(first + 8 * match) === start)
      lsda = image + memory.u32(first + 8 * match + 4);
  }
  const personalityIndex = (encoding >>> 28) & 3;
  const personalities = table + memory.u32(table + 12);
  const personality =
    personalityIndex === 0
      ? 0
      : memory.pointer(image + memory.u32(personalities + 4 * (personalityIndex - 1)));
  return { start: image + start, personality, lsda, step };
}
