import type { Address } from "@premain/phase/guest";

// The few A64 instructions that the runtime's guest code needs. Registers are numbers, and a branch's distance
// counts instructions from the branch itself.

const word = (bits: number): number => bits >>> 0;

/** `ldr xT, [xN, #offset]` */
export const load = (t: number, n: number, offset = 0): number =>
  word(0xf940_0000 | ((offset / 8) << 10) | (n << 5) | t);

/** `ldp xT, xU, [xN, #offset]` */
export const loadPair = (t: number, u: number, n: number, offset = 0): number =>
  word(0xa940_0000 | ((offset / 8) << 15) | (u << 10) | (n << 5) | t);

/** `and wD, wN, wM` */
export const and32 = (d: number, n: number, m: number): number =>
  word(0x0a00_0000 | (m << 16) | (n << 5) | d);

/** `eor xD, xN, xM` */
export const exclusiveOr = (d: number, n: number, m: number): number =>
  word(0xca00_0000 | (m << 16) | (n << 5) | d);

/** `add xD, xN, xM, lsl #shift` */
export const addShifted = (d: number, n: number, m: number, shift: number): number =>
  word(0x8b00_0000 | (m << 16) | (shift << 10) | (n << 5) | d);

/** `add xD, xN, #value` */
export const addImmediate = (d: number, n: number, value: number): number =>
  word(0x9100_0000 | (value << 10) | (n << 5) | d);

/** `mov xD, xM` */
export const move = (d: number, m: number): number => word(0xaa00_03e0 | (m << 16) | d);

/** `mov xD, xzr` */
export const clear = (d: number): number => move(d, 31);

/** `movi dD, #0` */
export const clearFloat = (d: number): number => word(0x2f00_e400 | d);

/** `movz` and two `movk`, for a 48-bit address. */
export function moveAddress(d: number, address: Address): number[] {
  return [0, 1, 2].map((part) => {
    const bits = Math.floor(address / 0x1_0000 ** part) % 0x1_0000;
    return word((part === 0 ? 0xd280_0000 : 0xf280_0000) | (part << 21) | (bits << 5) | d);
  });
}

/** `cbz xT` */
export const branchIfZero = (t: number, distance: number): number =>
  word(0xb400_0000 | ((distance & 0x7_ffff) << 5) | t);

/** `cbnz xT` */
export const branchIfNotZero = (t: number, distance: number): number =>
  word(branchIfZero(t, distance) | 0x0100_0000);

/** `br xN` */
export const jumpTo = (n: number): number => word(0xd61f_0000 | (n << 5));

/** `ret` */
export const RETURN = 0xd65f_03c0;

/** `mov x29, x29`, with which a caller says that it will claim an autoreleased result. */
export const CLAIM_MARKER: number = move(29, 29);
