import { BRANCH } from "./branch.ts";
import { DATA_IMMEDIATE } from "./data-immediate.ts";
import { DATA_REGISTER } from "./data-register.ts";
import { FLOAT_MOVE } from "./float-move.ts";
import { LOAD_STORE } from "./load-store.ts";
import { LOAD_STORE_ATOMIC } from "./load-store-atomic.ts";
import { LOAD_STORE_STRUCTURE } from "./load-store-structure.ts";
import type { Encoding } from "./machine.ts";
import { SIMD_MOVE } from "./simd-move.ts";
import { SYSTEM } from "./system.ts";

/** Every encoding. Where two match a word, the first one has it. */
export const ENCODINGS: readonly Encoding[] = [
  ...DATA_IMMEDIATE,
  ...DATA_REGISTER,
  ...BRANCH,
  ...SYSTEM,
  ...LOAD_STORE,
  ...LOAD_STORE_ATOMIC,
  ...FLOAT_MOVE,
  ...SIMD_MOVE,
  ...LOAD_STORE_STRUCTURE,
];

export function findEncoding(word: number): Encoding | undefined {
  return ENCODINGS.find(({ mask, bits }) => (word & mask) === bits);
}
