import { reciprocalEstimate, reciprocalRootEstimate } from "../exact-float/arithmetic.ts";
import { TABLES } from "../layout.ts";
import { at, load } from "../wasm/memory.ts";
import { fromLanes, lane } from "../wasm/simd.ts";
import { i32, type Value } from "../wasm/value.ts";
import { compute } from "./float-exact.ts";
import type { Unary } from "./float-operations.ts";

/** The fraction of each estimate: of reciprocals by a single's bits 22 to 15, then of roots by its bits 23 to 16. */
export function estimateTables(): Uint8Array {
  const indices = Array.from({ length: 256 }, (_, index) => index);
  return Uint8Array.from([
    ...indices.map((index) => reciprocalEstimate(256 + index)),
    ...indices.map((index) => reciprocalRootEstimate(index < 128 ? 256 + 2 * index : index)),
  ]);
}

function fraction(table: number, index: Value): Value {
  return load("i32", at(TABLES.estimates + 256 * table, index), 1).shl(15);
}

/** `ofSingle` gives the bits of the result, and a condition under which the operand or the result is not a normal number. */
function estimate(
  operation: "reciprocalEstimate" | "reciprocalRootEstimate",
  ofSingle: (bits: Value) => [Value, Value],
): Unary {
  return (machine, shape, value) => {
    const fast = (): [Value, Value] => {
      const results = Array.from({ length: shape.count }, (_, index) =>
        ofSingle(shape.count === 1 ? value.reinterpret() : lane(value, 2, index)),
      );
      const result =
        shape.count === 1
          ? results[0][0].reinterpret()
          : fromLanes(2, shape.count, (index) => results[index][0]);
      return [result, results.reduce((any, [, unusual]) => any.or(unusual), i32(0))];
    };
    return compute(machine, shape, {
      operation,
      operands: [value],
      fast: shape.size === 2 ? fast : undefined,
    });
  };
}

export const estimateReciprocal: Unary = estimate("reciprocalEstimate", (bits) => {
  const exponent = bits.bits(30, 23);
  const result = bits
    .and(1 << 31)
    .or(i32(253).sub(exponent).shl(23))
    .or(fraction(0, bits.bits(22, 15)));
  return [result, exponent.sub(1).atLeast(252)];
});

export const estimateReciprocalRoot: Unary = estimate("reciprocalRootEstimate", (bits) => {
  const signAndExponent = bits.shr(23);
  const result = i32(380)
    .sub(signAndExponent)
    .shr(1)
    .shl(23)
    .or(fraction(1, bits.bits(23, 16)));
  return [result, signAndExponent.sub(1).atLeast(254)];
});
