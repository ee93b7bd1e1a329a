// A string as a collection of characters, which are Unicode's extended grapheme clusters.
import {
  bool,
  type Exports,
  type Guest,
  hostFunction,
  long,
  none,
  sizeT,
  uint64,
} from "@premain/phase/guest";
import { swiftFunction } from "../abi/convention.ts";
import { retainNative } from "../objects/references.ts";
import { fatalError } from "./fatal.ts";
import {
  decode,
  makeString,
  NIL_STRING,
  type StringBits,
  storageOf,
  string,
  textOf,
  utf8Of,
} from "./string-storage.ts";

/** Node 20's segmenter copies its whole input for each segment, so it is given this many code units at a time. */
const SEGMENTED_AT_ONCE = 256;

export function characters(text: string): string[] {
  // The segmenter is slow to make. In ASCII only a carriage return and a line feed join.
  if (Buffer.byteLength(text) === text.length) return text.match(/\r\n|./gs) ?? [];
  const segmenter = new Intl.Segmenter("en");
  const all: string[] = [];
  for (let start = 0, window = SEGMENTED_AT_ONCE; start < text.length; ) {
    const found: string[] = [];
    for (const { segment } of segmenter.segment(text.slice(start, start + window)))
      if (found.push(segment) === SEGMENTED_AT_ONCE) break;
    // The last may be half of a surrogate pair that belongs to the one before it.
    const whole = start + window < text.length ? found.slice(0, -2) : found;
    for (const character of whole) {
      all.push(character);
      start += character.length;
    }
    window = whole.length === 0 ? 2 * window : SEGMENTED_AT_ONCE;
  }
  return all;
}

/** An index has its offset in bytes above 16 bits of flags. These say: UTF-8, at a scalar and at a character. */
const ALIGNED_UTF8 = 7n;
const offsetOf = (index: bigint): number => Number(index >> 16n);
const indexAt = (offset: number): bigint => (BigInt(offset) << 16n) | ALIGNED_UTF8;

/** Where each character starts, and then the end. */
function boundaries(guest: Guest, self: StringBits): number[] {
  let offset = 0;
  return [0, ...characters(textOf(guest, self)).map((character) => (offset += Buffer.byteLength(character)))];
}

function outOfBounds(guest: Guest): never {
  return fatalError(guest, "String index is out of bounds");
}

/** The number of the character that an index is in. */
function positionIn(guest: Guest, starts: readonly number[], index: bigint): number {
  if (offsetOf(index) > starts[starts.length - 1]) outOfBounds(guest);
  return starts.findLastIndex((start) => start <= offsetOf(index));
}

function advanced(guest: Guest, self: StringBits, index: bigint, distance: number): bigint {
  const starts = boundaries(guest, self);
  return indexAt(starts[positionIn(guest, starts, index) + distance] ?? outOfBounds(guest));
}

/** The character that starts at an offset. It looks only as far as it must, so that iterating stays linear. */
function characterAt(bytes: Uint8Array, offset: number): Uint8Array {
  for (let window = 8; ; window *= 4) {
    const [first = "", , third] = characters(decode(bytes.subarray(offset, offset + window)));
    if (third !== undefined || offset + window >= bytes.length) return Buffer.from(first);
  }
}

const ITERATOR_POSITION = 16;

export const characterFunctions: Exports = {
  $sSS5countSivg: hostFunction([string], sizeT, (guest, self) => characters(textOf(guest, self)).length),
  $sSS5index5afterSS5IndexVAD_tF: hostFunction([uint64, string], uint64, (guest, index, self) =>
    advanced(guest, self, index, 1),
  ),
  $sSS5index6beforeSS5IndexVAD_tF: hostFunction([uint64, string], uint64, (guest, index, self) =>
    advanced(guest, self, index, -1),
  ),
  $sSS5index_8offsetBySS5IndexVAD_SitF: hostFunction(
    [uint64, long, string],
    uint64,
    (guest, index, distance, self) => advanced(guest, self, index, distance),
  ),
  // An optional index has its tag in a register of its own.
  $sSS5index_8offsetBy07limitedC0SS5IndexVSgAE_SiAEtF: hostFunction(
    [uint64, long, uint64, string],
    uint64,
    (guest, index, distance, limit, self) => {
      const starts = boundaries(guest, self);
      const room = positionIn(guest, starts, limit) - positionIn(guest, starts, index);
      const isPast = distance > 0 ? room >= 0 && room < distance : room <= 0 && room > distance;
      guest.registers.setX(1, bool, isPast);
      return isPast ? 0n : advanced(guest, self, index, distance);
    },
  ),
  $sSS8distance4from2toSiSS5IndexV_AEtF: hostFunction(
    [uint64, uint64, string],
    long,
    (guest, from, to, self) => {
      const starts = boundaries(guest, self);
      return positionIn(guest, starts, to) - positionIn(guest, starts, from);
    },
  ),
  $sSSySJSS5IndexVcig: hostFunction([uint64, string], string, (guest, index, self) => {
    const bytes = utf8Of(guest, self);
    return offsetOf(index) < bytes.length
      ? makeString(guest, characterAt(bytes, offsetOf(index)))
      : outOfBounds(guest);
  }),
  $sSS8IteratorV4nextSJSgyF: swiftFunction([], string, (guest, { self }) => {
    const { memory } = guest;
    const offset = memory.load(sizeT, self + ITERATOR_POSITION);
    const character = characterAt(utf8Of(guest, memory.load(string, self)), offset);
    memory.store(sizeT, self + ITERATOR_POSITION, offset + character.length);
    return character.length === 0 ? NIL_STRING : makeString(guest, character);
  }),
  // A substring is two indices and a string, which is how the arguments came.
  $sSSySsSnySS5IndexVGcig: hostFunction([uint64, uint64, string], none, (guest, _, end, self) => {
    if (offsetOf(end) > utf8Of(guest, self).length) fatalError(guest, "String index range is out of bounds");
    retainNative(guest, storageOf(self));
  }),
  $sSS14_fromSubstringySSSshFZ: hostFunction([uint64, uint64, string], string, (guest, start, end, base) =>
    makeString(guest, utf8Of(guest, base).subarray(offsetOf(start), offsetOf(end))),
  ),
};
