import { Rounding } from "../exact-float/format.ts";
import type { ExactOperation } from "../exact-float/operations.ts";
import { firstLane, lane, laneType } from "../wasm/simd.ts";
import { constant, i32 } from "../wasm/value.ts";
import { estimateReciprocal, estimateReciprocalRoot } from "./float-estimate.ts";
import { compute, floatType, type Shape } from "./float-exact.ts";
import * as float from "./float-operations.ts";
import { type Effect, type Encoding, encoding, type Machine, rd, rn } from "./machine.ts";
import { executeFloat, Forms } from "./simd-float-form.ts";
import { half } from "./simd-form.ts";
import { rightAmount, shiftEncoding } from "./simd-shift.ts";
import { reduce } from "./simd-two-register.ts";
import { highHalf, zip } from "./vector.ts";

const { vector, scalar, both } = Forms;

function executeUnary(machine: Machine, size: number, operation: float.Unary): Effect {
  executeFloat(machine, size, (shape) =>
    operation(machine, shape, float.readFloats(machine, rn(machine), shape)),
  );
}

/** `selector` is bit 29, bit 23 and the opcode. The first encoding is for singles and doubles, the second for halves. */
function miscellaneous(selector: string, forms: Forms, operation: float.Unary): Encoding[] {
  const [u, a, opcode] = selector.split(" ");
  return [
    encoding(`0 . ${u} ${forms} 1110 ${a} . 10000 ${opcode} 10 ..... .....`, (machine) =>
      executeUnary(machine, 2 + machine.choice(22), operation),
    ),
    encoding(`0 . ${u} ${forms} 1110 ${a} 1 11100 ${opcode} 10 ..... .....`, (machine) =>
      executeUnary(machine, 1, operation),
    ),
  ];
}

function withZero(operation: float.Binary, zeroFirst = false): float.Unary {
  return (machine, shape, value) => {
    const zero = constant(value.type, 0);
    return zeroFirst ? operation(machine, shape, zero, value) : operation(machine, shape, value, zero);
  };
}

function exactly(operation: ExactOperation): float.Unary {
  return (machine, shape, value) => compute(machine, shape, { operation, operands: [value] });
}

function fixedFormat(machine: Machine, { size }: Shape): float.Fixed {
  return {
    size,
    unsigned: machine.choice(29) === 1,
    fractionBits: machine.choice(24) ? rightAmount(machine, size) : i32(0),
  };
}

function toFixed(rounding: number): float.Unary {
  return (machine, shape, value) =>
    float.toFixed(machine, shape, value, fixedFormat(machine, shape), rounding);
}

const fromFixed: float.Unary = (machine, shape) => {
  const value = machine.v(rn(machine), shape.count === 1 ? laneType(shape.size) : "v128");
  return float.fromFixed(machine, shape, value, fixedFormat(machine, shape));
};

function fixedPoint(opcode: string, operation: float.Unary): Encoding {
  return shiftEncoding(".", opcode, (machine, size) =>
    size === 0 ? machine.undefined() : executeUnary(machine, size, operation),
  );
}

function roundToFit(opcode: string, width: number): Encoding {
  const operation: float.Unary = (machine, shape, value) =>
    float.roundToFit(width, machine.choice(29) ? Rounding.current : Rounding.zero)(machine, shape, value);
  return miscellaneous(`. 0 ${opcode}`, vector, operation)[0];
}

/** FCVTN, and FCVTXN, which rounds to odd. */
function convertNarrow(machine: Machine): Effect {
  const targetSize = 1 + machine.choice(22);
  const shape = { size: targetSize + 1, count: machine.choice(28) ? 1 : 8 >> targetSize };
  const value = float.readFloats(machine, rn(machine), shape);
  const result = machine.choice(29)
    ? compute(machine, shape, { operation: "convert", operands: [value], targetSize, rounding: Rounding.odd })
    : float.convertFloats(machine, shape, value, targetSize);
  machine.setV(rd(machine), half(machine) ? zip(3, machine.v(rd(machine)), result, 0) : result);
}

function convertLong(machine: Machine): Effect {
  const size = 1 + machine.choice(22);
  const value = machine.v(rn(machine));
  machine.setV(
    rd(machine),
    float.convertFloats(
      machine,
      { size, count: 8 >> size },
      half(machine) ? highHalf(value) : value,
      size + 1,
    ),
  );
}

/** Across the lanes of a vector, or, in the scalar form, across a pair. */
function across(selector: string, forms: Forms, operation: float.Binary): Encoding {
  const [a, opcode] = selector.split(" ");
  return encoding(`0 . . ${forms} 1110 ${a} . 11000 ${opcode} 10 ..... .....`, (machine) => {
    const [isWide, isDouble, isPair, q] = [29, 22, 28, 30].map((bit) => machine.choice(bit));
    const size = 1 + isWide + isDouble;
    const count = isPair ? 2 : (8 << q) >> size;
    if (isDouble > isWide || (isPair ? !q : count < 4)) return machine.undefined();
    const result = reduce(size, count, machine.v(rn(machine)), (left, right) =>
      operation(machine, { size, count }, left, right),
    );
    machine.setV(
      rd(machine),
      size === 1 ? lane(result, 1, 0) : firstLane(result, floatType({ size, count: 1 })),
    );
  });
}

function unsignedEstimate(u: string, operation: ExactOperation): Encoding {
  return encoding(`0 . ${u} 01110 10 10000 11100 10 ..... .....`, (machine) =>
    executeUnary(machine, 2, exactly(operation)),
  );
}

/** Advanced SIMD floating point with one source: miscellaneous, conversions, across lanes and scalar pairwise. */
export const SIMD_FLOAT_TWO: readonly Encoding[] = [
  ...miscellaneous("0 1 01100", both, withZero(float.greater)),
  ...miscellaneous("1 1 01100", both, withZero(float.atLeast)),
  ...miscellaneous("0 1 01101", both, withZero(float.equal)),
  ...miscellaneous("1 1 01101", both, withZero(float.atLeast, true)),
  ...miscellaneous("0 1 01110", both, withZero(float.greater, true)),
  ...miscellaneous("0 1 01111", vector, (_, shape, value) => float.absolute(shape, value)),
  ...miscellaneous("1 1 01111", vector, (_, shape, value) => float.negate(shape, value)),
  ...miscellaneous("0 0 11000", vector, float.round(Rounding.nearest)),
  ...miscellaneous("0 1 11000", vector, float.round(Rounding.up)),
  ...miscellaneous("0 0 11001", vector, float.round(Rounding.down)),
  ...miscellaneous("0 1 11001", vector, float.round(Rounding.zero)),
  ...miscellaneous("1 0 11000", vector, float.round(Rounding.away)),
  ...miscellaneous("1 . 11001", vector, float.round(Rounding.current)),
  ...miscellaneous(". 0 11010", both, toFixed(Rounding.nearest)),
  ...miscellaneous(". 1 11010", both, toFixed(Rounding.up)),
  ...miscellaneous(". 0 11011", both, toFixed(Rounding.down)),
  ...miscellaneous(". 1 11011", both, toFixed(Rounding.zero)),
  ...miscellaneous(". 0 11100", both, toFixed(Rounding.away)),
  ...miscellaneous(". 0 11101", both, fromFixed),
  ...miscellaneous("0 1 11101", both, estimateReciprocal),
  ...miscellaneous("1 1 11101", both, estimateReciprocalRoot),
  ...miscellaneous("0 1 11111", scalar, exactly("reciprocalExponent")),
  ...miscellaneous("1 1 11111", vector, float.squareRoot),
  roundToFit("11110", 32),
  roundToFit("11111", 64),
  unsignedEstimate("0", "unsignedReciprocalEstimate"),
  unsignedEstimate("1", "unsignedReciprocalRootEstimate"),
  fixedPoint("11100", fromFixed),
  fixedPoint("11111", toFixed(Rounding.zero)),
  encoding("0 . 0 01110 0. 10000 10110 10 ..... .....", convertNarrow),
  encoding("0 . 1 01110 01 10000 10110 10 ..... .....", convertNarrow),
  encoding("0 1 1 11110 01 10000 10110 10 ..... .....", convertNarrow),
  encoding("0 . 0 01110 0. 10000 10111 10 ..... .....", convertLong),
  across("0 01100", both, float.maximumNumber),
  across("1 01100", both, float.minimumNumber),
  across("0 01101", scalar, float.add),
  across("0 01111", both, float.maximum),
  across("1 01111", both, float.minimum),
];
