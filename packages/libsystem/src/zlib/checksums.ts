import { crc32 } from "node:zlib";
import { type CType, type Exports, hostFunction, long, named, ptr, sizeT, uint } from "@premain/phase/guest";

const ADLER_BASE = 65521;

function adler32(bytes: Uint8Array, start: number): number {
  let [low, high] = [start & 0xffff, start >>> 16];
  for (const byte of bytes) {
    low = (low + byte) % ADLER_BASE;
    high = (high + low) % ADLER_BASE;
  }
  return high * 65536 + low;
}

/** Multiplies two polynomials modulo the CRC's. Its bits run from the top, so `1 << 31` is 1. */
function multiply(a: number, b: number): number {
  let product = 0;
  for (let bit = 31, term = b; bit >= 0; bit--, term = (term >>> 1) ^ (term & 1 ? 0xedb88320 : 0))
    if ((a >>> bit) & 1) product ^= term;
  return product;
}

function combineCrcs(first: number, second: number, length: number): number {
  let shifted = first;
  // `power` starts as x to the 8th, the shift that one byte makes.
  for (
    let rest = length, power = 1 << 23;
    rest > 0;
    rest = Math.floor(rest / 2), power = multiply(power, power)
  )
    if (rest % 2 === 1) shifted = multiply(shifted, power);
  return (shifted ^ second) >>> 0;
}

function combineAdlers(first: number, second: number, length: number): number {
  const carried = (first & 0xffff) + ADLER_BASE - 1;
  const high = ((first >>> 16) + (second >>> 16) + (length % ADLER_BASE) * carried) % ADLER_BASE;
  return high * 65536 + ((carried + (second & 0xffff)) % ADLER_BASE);
}

function checksum(
  name: string,
  initial: number,
  update: (bytes: Uint8Array, start: number) => number,
  combine: typeof combineCrcs,
): Exports {
  const over = (size: CType<number>): Exports[string] =>
    hostFunction([uint, ptr, size], sizeT, ({ memory }, start, data, length) => {
      if (data === 0) return initial;
      return length === 0 ? start : update(memory.bytes(data, length), start);
    });
  return {
    [name]: over(uint),
    [`${name}_z`]: over(sizeT),
    ...named(
      `${name}_combine ${name}_combine64`,
      hostFunction([uint, uint, long], sizeT, (_guest, first, second, length) =>
        combine(first, second, length),
      ),
    ),
  };
}

export const checksums: Exports = {
  ...checksum("crc32", 0, crc32, combineCrcs),
  ...checksum("adler32", 1, adler32, combineAdlers),
};
