import {
  type CType,
  double,
  type Exports,
  float,
  hostFunction,
  int,
  named,
  none,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { DOUBLE, type FloatFormat, nearestFloat, SINGLE } from "../format/parse-number.ts";
import { complexOf, divide, multiply } from "../math/complex.ts";
import { machineCode, RET } from "../symbols.ts";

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

const uint128 = integer128(false);

/** Dividing by zero gives zero, as it does for narrower integers on arm64. */
const quotient = (a: bigint, b: bigint): bigint => (b === 0n ? 0n : a / b);
const rest = (a: bigint, b: bigint): bigint => a - quotient(a, b) * b;

function division(prefix: "" | "u"): Exports {
  const type = integer128(prefix === "");
  return {
    [`__${prefix}divti3`]: hostFunction([type, type], type, (_guest, a, b) => quotient(a, b)),
    [`__${prefix}modti3`]: hostFunction([type, type], type, (_guest, a, b) => rest(a, b)),
  };
}

/** `mode` is GCC's letter for the type. */
function floating(mode: "s" | "d", real: CType<number>, format: FloatFormat): Exports {
  const complex = complexOf(real);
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
export const compilerRuntime = (): Exports => ({
  ...division(""),
  ...division("u"),
  __udivmodti4: hostFunction([uint128, uint128, ptr], uint128, ({ memory }, a, b, restAt) => {
    if (restAt !== 0) memory.store(uint128, restAt, rest(a, b));
    return quotient(a, b);
  }),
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
});
