import type { MachO, Rebases } from "@premain/macho-parser";
import type { Output } from "./output.ts";

const LINES_PER_CHUNK = 4096;
const TWO_TO_32 = 2 ** 32;

/** Offsets from the image base: `start` is included and `end` is not. */
interface Range {
  readonly start: number;
  readonly end: number;
}

/** Offsets whose addresses have as many digits as this one's, and the same ones above the low eight. */
function alike(base: number, offset: number): Range {
  const address = base + offset;
  const size = address < TWO_TO_32 ? 16 ** address.toString(16).length : TWO_TO_32;
  const start = address < TWO_TO_32 ? size / 16 : address - (address % TWO_TO_32);
  return { start: start - base, end: (address < TWO_TO_32 ? size : start + size) - base };
}

/**
 * Nearly every line of a large listing is a plain rebase that differs from the one before only in some digits.
 * This repeats one such line through a buffer and overwrites the digits, which is several times faster than
 * making strings. Returns how many rebases from `first` it wrote: 0 when that one needs the general path.
 */
export function writePlainRebases(
  output: Output,
  image: MachO,
  first: number,
  place: Range,
  between: string,
): number {
  const { rebases } = image.fixups;
  const base = image.preferredAddress;
  const address = (base + rebases.offset[first]).toString(16);
  const target = (base + rebases.target[first]).toString(16);
  if (base < 0 || base + rebases.target[first] < 0 || address.length < 4 || target.length < 4) return 0;
  const locations = alike(base, rebases.offset[first]);
  const within = { start: Math.max(place.start, locations.start), end: Math.min(place.end, locations.end) };
  const count = countAlike(rebases, first, within, alike(base, rebases.target[first]));
  if (count === 0) return 0;

  const line = Buffer.from(`0x${address}${between}0x${target}\n`);
  const chunk = Buffer.allocUnsafe(count * line.length).fill(line);
  const text = new DataView(chunk.buffer, chunk.byteOffset, chunk.length);
  writeDigits(
    text,
    line.length,
    2 + address.length,
    address.length,
    base,
    rebases.offset.subarray(first, first + count),
  );
  writeDigits(
    text,
    line.length,
    line.length - 1,
    target.length,
    base,
    rebases.target.subarray(first, first + count),
  );
  output.bytes(chunk);
  return count;
}

function countAlike(rebases: Rebases, first: number, locations: Range, targets: Range): number {
  const { offset, target, topByte, type, authentication } = rebases;
  const last = Math.min(rebases.count, first + LINES_PER_CHUNK);
  let row = first;
  while (
    row < last &&
    (topByte[row] | type[row] | authentication[row]) === 0 &&
    offset[row] >= locations.start &&
    offset[row] < locations.end &&
    target[row] >= targets.start &&
    target[row] < targets.end
  ) {
    row++;
  }
  return row - first;
}

/** Overwrites up to eight digits that end at `end` in each line, as two groups of four that may overlap. */
function writeDigits(
  text: DataView,
  lineSize: number,
  end: number,
  digits: number,
  base: number,
  offsets: Uint32Array | Float64Array,
): void {
  const upper = Math.min(digits, 8) - 4;
  for (let index = 0, position = end - 4; index < offsets.length; index++, position += lineSize) {
    const low = (base + offsets[index]) | 0;
    text.setUint32(position - upper, fourDigits(low >>> (upper * 4)));
    text.setUint32(position, fourDigits(low));
  }
}

/** The low 16 bits as four ASCII digits, the first in the top byte. */
function fourDigits(value: number): number {
  const bytes = ((value & 0xff00) << 8) | (value & 0xff);
  const nibbles = ((bytes << 4) | bytes) & 0x0f0f_0f0f;
  const letters = ((nibbles + 0x0606_0606) >>> 4) & 0x0101_0101;
  return nibbles + 0x3030_3030 + letters * 39;
}
