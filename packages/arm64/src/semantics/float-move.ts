import { lane, withLane } from "../wasm/simd.ts";
import { select, type Value } from "../wasm/value.ts";
import { conditionHolds } from "./data-register.ts";
import { type Effect, type Encoding, encoding, type Machine, rd, rm, rn } from "./machine.ts";
import { expandFloatImmediate } from "./simd-move.ts";

/** Runs `execute` with the element size that the `ftype` field selects. */
export function scalarFloat(
  execute: (machine: Machine, size: number) => Effect,
): (machine: Machine) => Effect {
  return (machine) => {
    const size = [2, 3, 0, 1][machine.choice(23, 22)];
    if (size === 0) machine.undefined();
    else execute(machine, size);
  };
}

/** A single or a double as a float. WebAssembly has no halves, so one of those is its bits in an i32. */
export function floatRegister(machine: Machine, register: Value, size: number): Value {
  return size === 1 ? lane(machine.v(register), 1, 0) : machine.v(register, size === 3 ? "f64" : "f32");
}

export function negate(value: Value): Value {
  return value.type === "i32" ? value.xor(0x8000) : value.neg();
}

function moveWithSign(machine: Machine, size: number): Effect {
  const opcode = machine.choice(16, 15);
  const value = floatRegister(machine, rn(machine), size);
  if (opcode === 1) machine.setV(rd(machine), size === 1 ? value.and(0x7fff) : value.float("abs"));
  else machine.setV(rd(machine), opcode === 2 ? negate(value) : value);
}

function moveImmediate(machine: Machine, size: number): Effect {
  const bits = expandFloatImmediate(machine.field(20, 13), size);
  machine.setV(rd(machine), size === 1 ? bits : bits.reinterpret());
}

function conditionalSelect(machine: Machine, size: number): Effect {
  const [first, second] = [rn(machine), rm(machine)].map((register) =>
    floatRegister(machine, register, size),
  );
  machine.setV(rd(machine), select(conditionHolds(machine), first, second));
}

function moveGeneral(machine: Machine, size: number): Effect {
  if (size !== 1 && size !== 2 + machine.choice(31)) return machine.undefined();
  const type = size === 3 ? "i64" : "i32";
  if (machine.choice(16)) machine.setV(rd(machine), machine.x(rn(machine), type).zeroExtend(8 << size));
  else machine.setX(rd(machine), machine.v(rn(machine), type).zeroExtend(8 << size));
}

function moveUpperHalf(machine: Machine): Effect {
  if (machine.choice(16))
    machine.setV(rd(machine), withLane(machine.v(rd(machine)), 3, 1, machine.x(rn(machine))));
  else machine.setX(rd(machine), lane(machine.v(rn(machine)), 3, 1));
}

/** The scalar floating-point instructions that only move bits. */
export const FLOAT_MOVE: readonly Encoding[] = [
  encoding("0 0 0 11110 .. 1 00000. 10000 ..... .....", scalarFloat(moveWithSign)),
  encoding("0 0 0 11110 .. 1 000010 10000 ..... .....", scalarFloat(moveWithSign)),
  encoding("0 0 0 11110 .. 1 ........ 100 00000 .....", scalarFloat(moveImmediate)),
  encoding("0 0 0 11110 .. 1 ..... .... 11 ..... .....", scalarFloat(conditionalSelect)),
  encoding(". 0 0 11110 .. 1 00 11. 000000 ..... .....", scalarFloat(moveGeneral)),
  encoding("1 0 0 11110 10 1 01 11. 000000 ..... .....", moveUpperHalf),
];
