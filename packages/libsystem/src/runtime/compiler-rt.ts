import {
  type CType,
  double,
  type Exports,
  float,
  hostFunction,
  int,
  none,
  ptr,
  sizeT,
  struct,
} from "@premain/phase/guest";
import { DOUBLE, type FloatFormat, nearestFloat, SINGLE } from "../format/parse-number.ts";
import { withSignOf } from "../math/algorithms.ts";
import { machineCode, named, RET } from "../symbols.ts";

function integer128(signed: boolean): CType<bigint> {
  return {
    size: 16,
    align: 16,
    encoding: signed ? "t" : "T",
    read: (view, offset) =>
      ((signed ? view.getBigInt64(offset + 8, true) : view.getBigUint64(offset + 8, true)) << 64n) |
      view.getBigUint64(offset, true),
    write(view, offset, value) {
      view.setBigUint64(offset, value, true);
      view.setBigUint64(offset + 8, value >> 64n, true);
    },
  };
}

/** Dividing by zero gives zero, as it does for narrower integers on arm64. */
const quotient = (a: bigint, b: bigint): bigint => (b === 0n ? 0n : a / b);
const rest = (a: bigint, b: bigint): bigint => a - quotient(a, b) * b;

function division(prefix: "" | "u"): Exports {
  const type = integer128(prefix === "");
  return {
    [`__${prefix}divti3`]: hostFunction([type, type], type, (_guest, a, b) => quotient(a, b)),
    [`__${prefix}modti3`]: hostFunction([type, type], type, (_guest, a, b) => rest(a, b)),
    [`__${prefix}divmodti4`]: hostFunction([type, type, ptr], type, ({ memory }, a, b, restAt) => {
      if (restAt !== 0) memory.store(type, restAt, rest(a, b));
      return quotient(a, b);
    }),
  };
}

type Complex = { re: number; im: number };
const isInfinite = ({ re, im }: Complex): boolean => Math.abs(re) === Infinity || Math.abs(im) === Infinity;
const isLost = ({ re, im }: Complex): boolean => Number.isNaN(re) && Number.isNaN(im);
const scaled = ({ re, im }: Complex, factor: number): Complex => ({ re: re * factor, im: im * factor });
const times = (a: Complex, b: Complex): Complex => ({
  re: a.re * b.re - a.im * b.im,
  im: a.re * b.im + a.im * b.re,
});
const conjugate = ({ re, im }: Complex): Complex => ({ re, im: -im });

/** C's Annex G keeps an infinity that the plain formula would turn into NaNs, by working with its direction. */
function direction(z: Complex): Complex {
  const part = (value: number): number =>
    isInfinite(z) ? withSignOf(Number(Math.abs(value) === Infinity), value) : Number.isNaN(value) ? 0 : value;
  return { re: part(z.re), im: part(z.im) };
}

function multiply(a: Complex, b: Complex): Complex {
  const product = times(a, b);
  return isLost(product) && (isInfinite(a) || isInfinite(b))
    ? scaled(times(direction(a), direction(b)), Infinity)
    : product;
}

function divide(a: Complex, b: Complex): Complex {
  const largest = Math.max(Math.abs(b.re), Math.abs(b.im));
  const factor =
    largest > 0 && largest < Infinity ? 2 ** -Math.max(Math.floor(Math.log2(largest)), -1022) : 1;
  const divisor = scaled(b, factor);
  const { re, im } = times(a, conjugate(divisor));
  const norm = divisor.re * divisor.re + divisor.im * divisor.im;
  const result = scaled({ re: re / norm, im: im / norm }, factor);
  if (!isLost(result)) return result;
  if (largest === 0) return scaled(a, withSignOf(Infinity, b.re));
  if (isInfinite(a) === isInfinite(b) || Number.isNaN(isInfinite(a) ? largest : a.re + a.im)) return result;
  return scaled(times(direction(a), conjugate(direction(b))), isInfinite(a) ? Infinity : 0);
}

/** `mode` is GCC's letter for the type. */
function floating(mode: "s" | "d", real: CType<number>, format: FloatFormat): Exports {
  const complex = struct("complex", { re: real, im: real });
  const toInteger = (signed: boolean): Exports[string] =>
    hostFunction([real], integer128(signed), (_guest, value) => {
      const [least, limit] = signed ? [-(2 ** 127), 2 ** 127] : [0, 2 ** 128];
      return value >= limit ? BigInt(limit) - 1n : BigInt(Math.trunc(Math.max(value || 0, least)));
    });
  const fromInteger = (signed: boolean): Exports[string] =>
    hostFunction([integer128(signed)], real, (_guest, value) =>
      value < 0 ? -nearestFloat(format, -value, 0) : nearestFloat(format, value, 0),
    );
  return {
    [`__fix${mode}fti`]: toInteger(true),
    [`__fixuns${mode}fti`]: toInteger(false),
    [`__floatti${mode}f`]: fromInteger(true),
    [`__floatunti${mode}f`]: fromInteger(false),
    [`__mul${mode}c3`]: hostFunction([complex, complex], complex, (_guest, a, b) => multiply(a, b)),
    [`__div${mode}c3`]: hostFunction([complex, complex], complex, (_guest, a, b) => divide(a, b)),
    [`__powi${mode}f2`]: hostFunction([real, int], real, (_guest, base, exponent) => {
      let result = 1;
      for (
        let bits = Math.abs(exponent), square = base;
        bits !== 0;
        bits >>>= 1, square = format.round(square * square)
      )
        if (bits & 1) result = format.round(result * square);
      return exponent < 0 ? 1 / result : result;
    }),
  };
}

/** The builtins that libSystem's libcompiler_rt exports on arm64, and `<libkern/OSCacheControl.h>`. */
export const compilerRuntime: Exports = {
  ...division(""),
  ...division("u"),
  ...floating("s", float, SINGLE),
  ...floating("d", double, DOUBLE),
  __extendhfsf2: machineCode(0x1ee24000 /* fcvt s0, h0 */, RET),
  __truncsfhf2: machineCode(0x1e23c000 /* fcvt h0, s0 */, RET),
  __truncdfhf2: machineCode(0x1e63c000 /* fcvt h0, d0 */, RET),

  sys_icache_invalidate: hostFunction([ptr, sizeT], none, ({ memory }, start, size) =>
    memory.invalidateCode(start, size),
  ),
  __clear_cache: hostFunction([ptr, ptr], none, ({ memory }, start, end) =>
    memory.invalidateCode(start, end - start),
  ),
  // Memory here has no data cache, and one thread runs at a time.
  ...named("sys_dcache_flush OSMemoryBarrier", machineCode(RET)),
};
