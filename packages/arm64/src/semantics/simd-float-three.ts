import { firstLane, shuffle } from "../wasm/simd.ts";
import type { Value } from "../wasm/value.ts";
import { compute, floatType, type Shape } from "./float-exact.ts";
import * as float from "./float-operations.ts";
import { type Effect, type Encoding, encoding, type Machine, rd, rm, rn } from "./machine.ts";
import { executeFloat, Forms } from "./simd-float-form.ts";
import { indexedElement } from "./simd-form.ts";
import { lanePairs } from "./simd-move.ts";
import { broadcast } from "./vector.ts";

const { vector, both } = Forms;

/** `selector` is bit 29, bit 23 and the low three bits of the opcode. Halves have an encoding of their own. */
function same(selector: string, forms: Forms, operation: float.Binary): Encoding[] {
  const [u, a, opcode] = selector.split(" ");
  const execute = (machine: Machine, size: number): Effect =>
    executeFloat(machine, size, (shape) => float.onSources(machine, shape, operation));
  return [
    encoding(`0 . ${u} ${forms} 1110 ${a} . 1 ..... 11 ${opcode} 1 ..... .....`, (machine) =>
      execute(machine, 2 + machine.choice(22)),
    ),
    encoding(`0 . ${u} ${forms} 1110 ${a} 1 0 ..... 00 ${opcode} 1 ..... .....`, (machine) =>
      execute(machine, 1),
    ),
  ];
}

function byElement(u: string, opcode: string, operation: float.Binary): Encoding {
  return encoding(`0 . ${u} . 1111 .. . . .... ${opcode} . 0 ..... .....`, (machine) => {
    const size = [1, undefined, 2, 3][machine.choice(23, 22)];
    if (!size) return machine.undefined();
    if (size === 3) machine.undefinedIf(machine.field(21));
    executeFloat(machine, size, (shape) => {
      const element = firstLane(indexedElement(machine, size), floatType(shape));
      return operation(machine, shape, float.readFloats(machine, rn(machine), shape), element);
    });
  });
}

function pairwise(operation: float.Binary): float.Binary {
  return (machine, shape) => operation(machine, shape, ...lanePairs(machine, shape.size));
}

function onMagnitudes(operation: float.Binary): float.Binary {
  return (machine, shape, left, right) =>
    operation(machine, shape, float.absolute(shape, left), float.absolute(shape, right));
}

const multiplyAdd: float.Binary = (machine, shape, left, right) =>
  float.multiplyAdd(machine, shape, float.readFloats(machine, rd(machine), shape), left, right);

const multiplySubtract: float.Binary = (machine, shape, left, right) =>
  multiplyAdd(machine, shape, float.negate(shape, left), right);

/** FMLAL and FMLSL, on the low halves or, if U is set, on the next as many. */
function multiplyAddLong(machine: Machine, right: Value, subtracts: number): Effect {
  executeFloat(machine, 2, (shape) => {
    const [wideLeft, wideRight] = [machine.v(rn(machine)), right].map((halves) => {
      const part = shuffle(1, halves, halves, (index) => index + machine.choice(29) * shape.count);
      return compute(
        machine,
        { size: 1, count: shape.count },
        { operation: "operand", operands: [part], targetSize: 2 },
      );
    });
    return (subtracts ? multiplySubtract : multiplyAdd)(machine, shape, wideLeft, wideRight);
  });
}

/** Turns each complex number, a pair of lanes, by a multiple of 90 degrees. */
function rotate(shape: Shape, value: Value, quarters: number): Value {
  const negated = (index: number): number => ((quarters + 1 - (index & 1)) >> 1) & 1;
  return shuffle(
    shape.size,
    value,
    float.negate(shape, value),
    (index) => (index ^ (quarters & 1)) + negated(index) * (16 >> shape.size),
  );
}

function complex(machine: Machine, result: (shape: Shape) => Value): Effect {
  const size = machine.choice(23, 22);
  return size === 0 ? machine.undefined() : executeFloat(machine, size, result);
}

function complexMultiplyAdd(machine: Machine, shape: Shape, right: Value, quarters: number): Value {
  const left = machine.v(rn(machine));
  const part = shuffle(shape.size, left, left, (index) => (index & ~1) | (quarters & 1));
  return multiplyAdd(machine, shape, part, rotate(shape, right, quarters));
}

function complexByElement(machine: Machine): Effect {
  const size = machine.choice(23, 22);
  if (size === 0 || size === 3) return machine.undefined();
  const [high, low, isShort] = [machine.field(11), machine.field(21), machine.field(30).isZero()];
  machine.undefinedIf(size === 1 ? high.and(isShort) : low.or(isShort));
  const pair = broadcast(machine.v(rm(machine)), size + 1, size === 1 ? high.shl(1).or(low) : high);
  complex(machine, (shape) => complexMultiplyAdd(machine, shape, pair, machine.choice(14, 13)));
}

/** Advanced SIMD floating point with two sources: three same, by element, and complex numbers. */
export const SIMD_FLOAT_THREE: readonly Encoding[] = [
  ...same("0 0 000", vector, float.maximumNumber),
  ...same("0 1 000", vector, float.minimumNumber),
  ...same("0 0 001", vector, multiplyAdd),
  ...same("0 1 001", vector, multiplySubtract),
  ...same("0 0 010", vector, float.add),
  ...same("0 1 010", vector, float.subtract),
  ...same("0 0 011", both, float.multiplyExtended),
  ...same("0 0 100", both, float.equal),
  ...same("0 0 110", vector, float.maximum),
  ...same("0 1 110", vector, float.minimum),
  ...same("0 0 111", both, float.reciprocalStep),
  ...same("0 1 111", both, float.reciprocalRootStep),
  ...same("1 0 000", vector, pairwise(float.maximumNumber)),
  ...same("1 1 000", vector, pairwise(float.minimumNumber)),
  ...same("1 0 010", vector, pairwise(float.add)),
  ...same("1 1 010", both, (machine, shape, left, right) =>
    float.absolute(shape, float.subtract(machine, shape, left, right)),
  ),
  ...same("1 0 011", vector, float.multiply),
  ...same("1 0 100", both, float.atLeast),
  ...same("1 1 100", both, float.greater),
  ...same("1 0 101", both, onMagnitudes(float.atLeast)),
  ...same("1 1 101", both, onMagnitudes(float.greater)),
  ...same("1 0 110", vector, pairwise(float.maximum)),
  ...same("1 1 110", vector, pairwise(float.minimum)),
  ...same("1 0 111", vector, float.divide),
  byElement("0", "0001", multiplyAdd),
  byElement("0", "0101", multiplySubtract),
  byElement("0", "1001", float.multiply),
  byElement("1", "1001", float.multiplyExtended),

  ...["0 01110 . 0 1 ..... 11101", "1 01110 . 0 1 ..... 11001"].map((pattern) =>
    encoding(`0 . ${pattern} 1 ..... .....`, (machine) =>
      multiplyAddLong(machine, machine.v(rm(machine)), machine.choice(23)),
    ),
  ),
  ...["0 01111 10 ...... 0.00", "1 01111 10 ...... 1.00"].map((pattern) =>
    encoding(`0 . ${pattern} . 0 ..... .....`, (machine) =>
      multiplyAddLong(machine, indexedElement(machine, 1), machine.choice(14)),
    ),
  ),
  encoding("0 . 1 01110 .. 0 ..... 110 .. 1 ..... .....", (machine) =>
    complex(machine, (shape) =>
      complexMultiplyAdd(machine, shape, machine.v(rm(machine)), machine.choice(12, 11)),
    ),
  ),
  encoding("0 . 1 01110 .. 0 ..... 111 .0 1 ..... .....", (machine) =>
    complex(machine, (shape) =>
      float.add(
        machine,
        shape,
        machine.v(rn(machine)),
        rotate(shape, machine.v(rm(machine)), 1 + 2 * machine.choice(12)),
      ),
    ),
  ),
  encoding("0 . 1 01111 .. . . .... 0 .. 1 . 0 ..... .....", complexByElement),
];
