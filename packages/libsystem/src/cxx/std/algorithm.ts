import {
  double,
  type Exports,
  type Guest,
  hostFunction,
  none,
  ptr,
  sizeT,
  uint,
  unmodelled,
} from "@premain/phase/guest";
import { libcxxStd, nothingToDo } from "../abi/mangling.ts";
import { stringParameter } from "./string.ts";

/** The element types for which the library has `std::sort`, by their mangled names. */
const ARRAY_TYPES = {
  c: Int8Array,
  a: Int8Array,
  h: Uint8Array,
  s: Int16Array,
  t: Uint16Array,
  w: Int32Array,
  i: Int32Array,
  j: Uint32Array,
  l: BigInt64Array,
  x: BigInt64Array,
  m: BigUint64Array,
  y: BigUint64Array,
  f: Float32Array,
  d: Float64Array,
  e: Float64Array,
};

const sorts = Object.entries(ARRAY_TYPES).map(([type, View]) => [
  `_ZNSt3__16__sortIRNS_6__lessI${type}${type}EEP${type}EEvT0_S5_T_`,
  hostFunction([ptr, ptr], none, ({ memory }, first, last) => {
    if (last <= first) return;
    const { buffer, byteOffset, length } = memory.writable(first, last - first);
    if (byteOffset % View.BYTES_PER_ELEMENT !== 0) unmodelled("std::sort of a misaligned array");
    new View(buffer as ArrayBuffer, byteOffset, Math.floor(length / View.BYTES_PER_ELEMENT)).sort();
  }),
]);

function isPrime(candidate: number): boolean {
  for (let divisor = 2; divisor * divisor <= candidate; divisor++)
    if (candidate % divisor === 0) return false;
  return candidate > 1;
}

/** A hash table this large could never be allocated, so which prime it asks for makes no difference. */
const LARGEST_TABLE = 2 ** 36;

function nextPrime(_guest: Guest, least: number): number {
  let candidate = least;
  while (candidate > 0 && candidate < LARGEST_TABLE && !isPrime(candidate)) candidate++;
  return candidate;
}

/** What `<algorithm>`, the unordered containers and `<random>` leave to the library. */
export const algorithmHeader: Exports = {
  ...Object.fromEntries(sorts),
  ...libcxxStd.define({ "__next_prime(m)": hostFunction([sizeT], sizeT, nextPrime) }),
  ...libcxxStd.nested("random_device").define({
    [`constructor(${stringParameter()})`]: nothingToDo,
    "destructor()": nothingToDo,
    "operator()()": hostFunction([], uint, ({ random }) => random.u32()),
    "entropy() const": hostFunction([], double, () => 32),
  }),
};
