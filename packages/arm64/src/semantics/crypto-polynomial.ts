import { TABLES } from "../layout.ts";
import { at, load } from "../wasm/memory.ts";
import { fromLanes, lane, shuffle } from "../wasm/simd.ts";
import { i32, i64, type Value } from "../wasm/value.ts";
import { Lanes } from "./lane-arithmetic.ts";
import { type Effect, type Encoding, encoding, type Machine, rd, rm, rn } from "./machine.ts";

const AES_POLYNOMIAL = 0x11b;
/** CRC-32 and CRC-32C, with their bits reversed. */
const CRC_POLYNOMIALS = [0xedb88320, 0x82f63b78];

/** The S-box of FIPS 197, followed by its inverse. */
export function aesTables(): Uint8Array {
  const powersOfThree = [1];
  for (let power = 1; powersOfThree.length < 255; powersOfThree.push(power)) {
    power ^= (power << 1) ^ (power & 0x80 ? AES_POLYNOMIAL : 0);
  }
  const tables = new Uint8Array(512);
  for (let byte = 0; byte < 256; byte++) {
    const inverse = byte && powersOfThree[(255 - powersOfThree.indexOf(byte)) % 255];
    const spread = inverse ^ (inverse << 1) ^ (inverse << 2) ^ (inverse << 3) ^ (inverse << 4);
    tables[byte] = spread ^ (spread >> 8) ^ 0x63;
    tables[256 + tables[byte]] = byte;
  }
  return tables;
}

/** For each polynomial, the remainder of every byte when 0 to 3 more bytes follow it. */
export function crcTables(): Uint8Array {
  const remainders = Int32Array.from({ length: 2048 }, (_, index) => {
    let remainder = index & 255;
    for (let bit = 0; bit < 8 + 8 * ((index >> 8) & 3); bit++) {
      remainder = (remainder >>> 1) ^ (remainder & 1 ? CRC_POLYNOMIALS[index >> 10] : 0);
    }
    return remainder;
  });
  return new Uint8Array(remainders.buffer);
}

function crc(machine: Machine): Effect {
  const [size, castagnoli] = [machine.choice(11, 10), machine.choice(12)];
  if (machine.choice(31) !== Number(size === 3)) return machine.undefined();
  const bytes = Math.min(1 << size, 4);
  let remainder = machine.x(rn(machine), "i32");
  for (let start = 0; start < 1 << size; start += 4) {
    const mixed = remainder.xor(
      machine
        .x(rm(machine))
        .shr(8 * start)
        .to("i32")
        .zeroExtend(8 * bytes),
    );
    remainder = bytes === 4 ? i32(0) : mixed.shr(8 * bytes);
    for (let byte = 0; byte < bytes; byte++) {
      const table = TABLES.crc + 1024 * (4 * castagnoli + bytes - 1 - byte);
      remainder = remainder.xor(load("i32", at(table, mixed.bits(8 * byte + 7, 8 * byte).shl(2))));
    }
  }
  machine.setX(rd(machine), remainder);
}

/** AESE and AESD: add the round key, shift the rows and substitute the bytes. */
function aesRound(machine: Machine): Effect {
  const decrypts = machine.choice(12);
  const state = machine.v(rd(machine)).xor(machine.v(rn(machine)));
  const halves = [0, 1].map((index) => lane(state, 3, index));
  const substituted = (index: number): Value => {
    const source = (index * (decrypts ? 13 : 5)) & 15;
    const byte = halves[source >> 3]
      .shr(8 * (source & 7))
      .to("i32")
      .and(255);
    return load("i32", at(TABLES.aes + 256 * decrypts, byte), 1).shl(8 * (index & 3));
  };
  const column = (index: number): Value =>
    [0, 1, 2, 3].map((row) => substituted(4 * index + row)).reduce((all, byte) => all.or(byte));
  machine.setV(rd(machine), fromLanes(2, 4, column));
}

function aesMixColumns(machine: Machine): Effect {
  const bytes = new Lanes(0, false);
  const double = (value: Value): Value =>
    bytes.add(value, value).xor(bytes.isNegative(value).and(bytes.all(AES_POLYNOMIAL)));
  const rotate = (value: Value, rows: number): Value =>
    shuffle(0, value, value, (index) => (index & ~3) | ((index + rows) & 3));
  const input = machine.v(rn(machine));
  // The inverse matrix is the forward one times (5, 0, 4, 0).
  const state = machine.choice(12) ? input.xor(double(double(input.xor(rotate(input, 2))))) : input;
  const next = rotate(state, 1);
  const pairs = state.xor(next);
  machine.setV(rd(machine), double(pairs).xor(next).xor(rotate(pairs, 2)));
}

/** The carry-less product of two 32-bit numbers. With only every fourth bit set, an ordinary product's carries fall in the gaps. */
function carrylessProduct(left: Value, right: Value): Value {
  const phases = [0, 1, 2, 3];
  const everyFourth = (value: Value, phase: number): Value =>
    value.and(i64(0x1111_1111_1111_1111n).shl(phase));
  const [lefts, rights] = [left, right].map((value) => phases.map((phase) => everyFourth(value, phase)));
  const sums = phases.map((phase) =>
    lefts.map((part, index) => part.mul(rights[(phase - index) & 3])).reduce((all, term) => all.xor(term)),
  );
  return sums.map(everyFourth).reduce((all, part) => all.or(part));
}

/** PMULL of doublewords, by Karatsuba's three products. */
function polynomialMultiplyLong(machine: Machine): Effect {
  const [left, right] = [rn(machine), rm(machine)].map((register) =>
    lane(machine.v(register), 3, machine.choice(30)),
  );
  const low = carrylessProduct(left.zeroExtend(32), right.zeroExtend(32));
  const high = carrylessProduct(left.shr(32), right.shr(32));
  const fold = (value: Value): Value => value.xor(value.shr(32)).zeroExtend(32);
  const middle = carrylessProduct(fold(left), fold(right)).xor(low).xor(high);
  machine.setV(
    rd(machine),
    fromLanes(3, 2, (index) => (index ? high.xor(middle.shr(32)) : low.xor(middle.shl(32)))),
  );
}

/** Arithmetic on binary polynomials: CRC32, AES and the 64-bit PMULL. */
export const CRYPTO_POLYNOMIAL: readonly Encoding[] = [
  encoding(". 0 0 11010110 ..... 010 . .. ..... .....", crc),
  encoding("01001110 00 10100 0010. 10 ..... .....", aesRound),
  encoding("01001110 00 10100 0011. 10 ..... .....", aesMixColumns),
  encoding("0 . 0 01110 11 1 ..... 1110 00 ..... .....", polynomialMultiplyLong),
];
