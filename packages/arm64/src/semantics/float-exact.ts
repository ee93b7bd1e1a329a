import { Rounding } from "../exact-float/format.ts";
import { type ExactOperation, encodeRequest } from "../exact-float/operations.ts";
import { STATE } from "../layout.ts";
import type { Code } from "../wasm/code.ts";
import { at, load } from "../wasm/memory.ts";
import { firstLane, toVector, zeroVector } from "../wasm/simd.ts";
import { type Callee, call, i32, type Type, type Value } from "../wasm/value.ts";
import type { Machine } from "./machine.ts";

/** Floating-point operands: a scalar if `count` is 1, and otherwise the first lanes of a vector. */
export interface Shape {
  readonly size: number;
  readonly count: number;
}

/** WebAssembly has no halves, so one of those is its bits in an i32. */
export function floatType({ size, count }: Shape): Type {
  return count > 1 ? "v128" : size === 1 ? "i32" : size === 2 ? "f32" : "f64";
}

export const EXACT_IMPORT: Callee = { name: "computeExactly", parameters: ["i32", "i32"] };
export const EXACT: Callee = {
  name: "exact",
  parameters: ["i32", "i32", "v128", "v128", "v128"],
  result: "v128",
};

/** Vectors cannot be passed to JavaScript, so they go through memory. */
export function writeExact(code: Code): void {
  const [request, bits, ...operands] = code.parameters;
  for (const [index, operand] of operands.entries())
    code.store(at(STATE.exactOperands + 16 * index), operand);
  code.push(call(EXACT_IMPORT, request, bits));
  code.return(load("v128", at(STATE.exactOperands)));
}

export interface Computation {
  readonly operation: ExactOperation;
  readonly operands: readonly Value[];
  /** The result's element size and type, where they are not the operands'. */
  readonly targetSize?: number;
  readonly type?: Type;
  readonly rounding?: number;
  readonly bits?: Value;
  /** The result in WebAssembly's arithmetic, and a condition under which it may be wrong. Not used for halves. */
  readonly fast?: () => [result: Value, unusual: Value];
}

export function compute(machine: Machine, shape: Shape, computation: Computation): Value {
  const { operation, operands, fast, targetSize = shape.size, rounding = Rounding.current } = computation;
  const exact = (): Value => {
    const request = encodeRequest({
      operation,
      sourceSize: shape.size,
      targetSize,
      laneCount: shape.count,
      rounding,
    });
    const vectors = [0, 1, 2].map((index) => (operands[index] ? toVector(operands[index]) : zeroVector()));
    const result = call(EXACT, i32(request), computation.bits ?? i32(0), ...vectors);
    return firstLane(result, computation.type ?? floatType({ size: targetSize, count: shape.count }));
  };
  return fast && shape.size > 1 && targetSize > 1 ? machine.floatResult(...fast(), exact) : exact();
}
