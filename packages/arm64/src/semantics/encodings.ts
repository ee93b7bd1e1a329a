import { BRANCH } from "./branch.ts";
import { CRYPTO_POLYNOMIAL } from "./crypto-polynomial.ts";
import { CRYPTO_SHA } from "./crypto-sha.ts";
import { DATA_IMMEDIATE } from "./data-immediate.ts";
import { DATA_REGISTER } from "./data-register.ts";
import { FLOAT_SCALAR } from "./float-scalar.ts";
import { LOAD_STORE } from "./load-store.ts";
import { LOAD_STORE_ATOMIC } from "./load-store-atomic.ts";
import { LOAD_STORE_STRUCTURE } from "./load-store-structure.ts";
import type { Encoding } from "./machine.ts";
import { SIMD_DOT_PRODUCT } from "./simd-dot-product.ts";
import { SIMD_FLOAT_THREE } from "./simd-float-three.ts";
import { SIMD_FLOAT_TWO } from "./simd-float-two.ts";
import { SIMD_MOVE } from "./simd-move.ts";
import { SIMD_SHIFT } from "./simd-shift.ts";
import { SIMD_THREE_DIFFERENT } from "./simd-three-different.ts";
import { SIMD_THREE_SAME } from "./simd-three-same.ts";
import { SIMD_TWO_REGISTER } from "./simd-two-register.ts";
import { SYSTEM } from "./system.ts";

/** What nearly every program uses. */
export const COMMON_ENCODINGS: readonly Encoding[] = [
  ...DATA_IMMEDIATE,
  ...DATA_REGISTER,
  ...BRANCH,
  ...SYSTEM,
  ...LOAD_STORE,
  ...LOAD_STORE_ATOMIC,
  ...SIMD_MOVE,
  ...FLOAT_SCALAR,
];

export const VECTOR_ENCODINGS: readonly Encoding[] = [
  ...LOAD_STORE_STRUCTURE,
  ...CRYPTO_POLYNOMIAL,
  ...CRYPTO_SHA,
  ...SIMD_THREE_SAME,
  ...SIMD_DOT_PRODUCT,
  ...SIMD_THREE_DIFFERENT,
  ...SIMD_TWO_REGISTER,
  ...SIMD_SHIFT,
  ...SIMD_FLOAT_THREE,
  ...SIMD_FLOAT_TWO,
];

/** Where two encodings match a word, the first one has it. */
export const ENCODINGS: readonly Encoding[] = [...COMMON_ENCODINGS, ...VECTOR_ENCODINGS];

export function findEncoding(word: number): Encoding | undefined {
  return ENCODINGS.find(({ mask, bits }) => (word & mask) === bits);
}
