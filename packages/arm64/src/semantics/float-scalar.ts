import { Rounding } from "../exact-float/format.ts";
import { lane, laneType, withLane } from "../wasm/simd.ts";
import { constant, i32, select, type Value } from "../wasm/value.ts";
import { conditionHolds, setFlagsConditionally } from "./data-register.ts";
import type { Flags } from "./flags.ts";
import { compute, type Shape } from "./float-exact.ts";
import * as float from "./float-operations.ts";
import { type Effect, type Encoding, encoding, type Machine, ra, rd, rm, rn } from "./machine.ts";
import { expandFloatImmediate } from "./simd-move.ts";

/** The element size for each value of the `ftype` field. */
const SIZES = [2, 3, undefined, 1];

/** `rest` is bits 21 to 0. */
function scalar(top: string, rest: string, execute: (machine: Machine, shape: Shape) => Effect): Encoding {
  return encoding(`${top} .. ${rest}`, (machine) => {
    const size = SIZES[machine.choice(23, 22)];
    return size ? execute(machine, { size, count: 1 }) : machine.undefined();
  });
}

function oneSource(opcode: string, operation: float.Unary): Encoding {
  return scalar("000 11110", `1 ${opcode} 10000 ..... .....`, (machine, shape) =>
    machine.setV(rd(machine), operation(machine, shape, float.readFloats(machine, rn(machine), shape))),
  );
}

function twoSource(opcode: string, operation: float.Binary): Encoding {
  return scalar("000 11110", `1 ..... ${opcode} ..... .....`, (machine, shape) =>
    machine.setV(rd(machine), float.onSources(machine, shape, operation)),
  );
}

function threeSource(machine: Machine, shape: Shape): Effect {
  const [addend, left, right] = [ra(machine), rn(machine), rm(machine)].map((register) =>
    float.readFloats(machine, register, shape),
  );
  const negatesAddend = machine.choice(21);
  const signed = (value: Value, negates: number): Value => (negates ? float.negate(shape, value) : value);
  const result = float.multiplyAdd(
    machine,
    shape,
    signed(addend, negatesAddend),
    signed(left, negatesAddend ^ machine.choice(15)),
    right,
  );
  machine.setV(rd(machine), result);
}

const convertPrecision: float.Unary = (machine, shape, value) => {
  const size = SIZES[machine.choice(16, 15)];
  machine.undefinedIf(i32(Number(size === undefined || size === shape.size)));
  return float.convertFloats(machine, shape, value, size ?? 1);
};

const roundToFit: float.Unary = (machine, shape, value) => {
  machine.undefinedIf(i32(Number(shape.size === 1)));
  return float.roundToFit(32 << machine.choice(16), machine.choice(15) ? Rounding.current : Rounding.zero)(
    machine,
    shape,
    value,
  );
};

function comparison(machine: Machine, shape: Shape, withZero: number): Flags {
  const operand = (register: Value): Value => {
    const value = float.readFloats(machine, register, shape);
    return compute(machine, shape, {
      operation: "operand",
      operands: [value],
      targetSize: Math.max(shape.size, 2),
      fast: () => [value, i32(0)],
    });
  };
  const left = operand(rn(machine));
  return { kind: "float", left, right: withZero ? constant(left.type, 0) : operand(rm(machine)) };
}

function moveImmediate(machine: Machine, { size }: Shape): Effect {
  const bits = expandFloatImmediate(machine.field(20, 13), size);
  machine.setV(rd(machine), size === 1 ? bits : bits.reinterpret());
}

function moveGeneral(machine: Machine, { size }: Shape): Effect {
  if (size !== 1 && size !== 2 + machine.choice(31)) return machine.undefined();
  if (machine.choice(16))
    machine.setV(rd(machine), machine.x(rn(machine), laneType(size)).zeroExtend(8 << size));
  else machine.setX(rd(machine), machine.v(rn(machine), laneType(size)).zeroExtend(8 << size));
}

function moveUpperHalf(machine: Machine): Effect {
  if (machine.choice(16))
    machine.setV(rd(machine), withLane(machine.v(rd(machine)), 3, 1, machine.x(rn(machine))));
  else machine.setX(rd(machine), lane(machine.v(rn(machine)), 3, 1));
}

function generalFormat(machine: Machine): float.Fixed {
  const size = 2 + machine.choice(31);
  const isInteger = machine.choice(21);
  if (!isInteger && size === 2) machine.undefinedIf(machine.field(15).isZero());
  const fractionBits = isInteger ? i32(0) : i32(64).sub(machine.field(15, 10));
  return { size, unsigned: machine.choice(16) === 1, fractionBits };
}

function toGeneral(machine: Machine, shape: Shape): Effect {
  const rounding = machine.choice(18) ? Rounding.away : machine.choice(20, 19);
  const value = float.readFloats(machine, rn(machine), shape);
  machine.setX(rd(machine), float.toFixed(machine, shape, value, generalFormat(machine), rounding));
}

function fromGeneral(machine: Machine, shape: Shape): Effect {
  const format = generalFormat(machine);
  machine.setV(
    rd(machine),
    float.fromFixed(machine, shape, machine.x(rn(machine), laneType(format.size)), format),
  );
}

function toJavaScriptInteger(machine: Machine): Effect {
  const operands = [machine.v(rn(machine), "f64")];
  const result = compute(
    machine,
    { size: 3, count: 1 },
    { operation: "toJavaScriptInteger", operands, type: "i64" },
  );
  machine.setX(rd(machine), result.to("i32"));
  machine.setFlags({ kind: "packed", nzcv: result.shr(32).to("i32").shl(2) });
}

/** Scalar floating point. */
export const FLOAT_SCALAR: readonly Encoding[] = [
  oneSource("000000", (_machine, _shape, value) => value),
  oneSource("000001", (_, shape, value) => float.absolute(shape, value)),
  oneSource("000010", (_, shape, value) => float.negate(shape, value)),
  oneSource("000011", float.squareRoot),
  oneSource("0001..", convertPrecision),
  oneSource("0010..", (machine, shape, value) => float.round(machine.choice(16, 15))(machine, shape, value)),
  oneSource("001100", float.round(Rounding.away)),
  oneSource("00111.", float.round(Rounding.current)),
  oneSource("0100..", roundToFit),
  twoSource("0000 10", float.multiply),
  twoSource("0001 10", float.divide),
  twoSource("0010 10", float.add),
  twoSource("0011 10", float.subtract),
  twoSource("0100 10", float.maximum),
  twoSource("0101 10", float.minimum),
  twoSource("0110 10", float.maximumNumber),
  twoSource("0111 10", float.minimumNumber),
  twoSource("1000 10", (machine, shape, left, right) =>
    float.negate(shape, float.multiply(machine, shape, left, right)),
  ),
  twoSource(".... 11", (machine, _, left, right) => select(conditionHolds(machine), left, right)),
  scalar("000 11111", ". ..... . ..... ..... .....", threeSource),
  scalar("000 11110", "1 ..... 00 1000 ..... ..000", (machine, shape) =>
    machine.setFlags(comparison(machine, shape, machine.choice(3))),
  ),
  scalar("000 11110", "1 ..... .... 01 ..... . ....", (machine, shape) =>
    setFlagsConditionally(machine, comparison(machine, shape, 0)),
  ),
  scalar("000 11110", "1 ........ 100 00000 .....", moveImmediate),
  scalar(".00 11110", "1 00 11. 000000 ..... .....", moveGeneral),
  encoding("100 11110 10 1 01 11. 000000 ..... .....", moveUpperHalf),
  scalar(".00 11110", "1 .. 00. 000000 ..... .....", toGeneral),
  scalar(".00 11110", "1 00 10. 000000 ..... .....", toGeneral),
  scalar(".00 11110", "0 11 00. ...... ..... .....", toGeneral),
  scalar(".00 11110", "1 00 01. 000000 ..... .....", fromGeneral),
  scalar(".00 11110", "0 00 01. ...... ..... .....", fromGeneral),
  encoding("000 11110 01 1 11 110 000000 ..... .....", toJavaScriptInteger),
];
