import { choose, constant, i32, select, type Type, type Value } from "../wasm/value.ts";
import { addOrSubtract, logical } from "./data-immediate.ts";
import { carry, type Flags, holds, packBits } from "./flags.ts";
import {
  type Effect,
  type Encoding,
  encoding,
  type Machine,
  operandType,
  ra,
  rd,
  rm,
  rn,
} from "./machine.ts";

const SHIFTS = ["shl", "shr", "sar", "ror"] as const;

function shiftedRegister(machine: Machine, type: Type): Value {
  if (type === "i32") machine.undefinedIf(machine.field(15));
  return machine.x(rm(machine), type)[SHIFTS[machine.choice(23, 22)]](machine.field(15, 10));
}

/** Rm, extended as the `option` field says. */
export function extendedRegister(machine: Machine, type: Type): Value {
  const value = machine.x(rm(machine), type);
  const option = machine.field(15, 13);
  if (option.constant === undefined) {
    const spare = i32(64).sub(i32(8).shl(option.and(3)));
    return select(option.and(4), value.shl(spare).sar(spare), value.shl(spare).shr(spare));
  }
  const width = 8 << (Number(option.constant) & 3);
  return Number(option.constant) & 4 ? value.signExtend(width) : value.zeroExtend(width);
}

function logicalShifted(machine: Machine): Effect {
  const type = operandType(machine);
  logical(machine, shiftedRegister(machine, type).xor(machine.field(21).to(type).neg()), false);
}

function addShifted(machine: Machine): Effect {
  if (machine.choice(23, 22) === 3) return machine.undefined();
  const type = operandType(machine);
  addOrSubtract(machine, machine.x(rn(machine), type), shiftedRegister(machine, type), false);
}

function addExtended(machine: Machine): Effect {
  const type = operandType(machine);
  const shift = machine.field(12, 10);
  machine.undefinedIf(shift.above(4));
  addOrSubtract(machine, machine.xOrSp(rn(machine), type), extendedRegister(machine, type).shl(shift), true);
}

function addWithCarry(machine: Machine): Effect {
  const type = operandType(machine);
  const left = machine.x(rn(machine), type);
  const right = machine.x(rm(machine), type).xor(machine.field(30).to(type).neg());
  const partial = left.add(right);
  const sum = partial.add(carry(machine.flags()));
  machine.setX(rd(machine), sum);
  if (!machine.choice(29)) return;
  const carries = partial.below(left).or(sum.below(partial));
  const overflows = sum.xor(left).and(sum.xor(right)).lt(0);
  machine.setFlags({ kind: "packed", nzcv: packBits(sum.lt(0), sum.isZero(), carries, overflows) });
}

/** Whether the condition in bits 15 to 12 holds. */
export function conditionHolds(machine: Machine): Value {
  return holds(machine.flags(), machine.field(15, 12));
}

export function setFlagsConditionally(machine: Machine, whenTrue: Flags): Effect {
  machine.setFlags({
    kind: "conditional",
    condition: conditionHolds(machine),
    whenTrue,
    nzcv: machine.field(3, 0),
  });
}

function conditionalCompare(machine: Machine): Effect {
  const type = operandType(machine);
  const right = machine.choice(11) ? rm(machine).to(type) : machine.x(rm(machine), type);
  const kind = machine.choice(30) ? "subtract" : "add";
  setFlagsConditionally(machine, { kind, left: machine.x(rn(machine), type), right });
}

function conditionalSelect(machine: Machine): Effect {
  const type = operandType(machine);
  const condition = conditionHolds(machine);
  const first = machine.x(rn(machine), type);
  const second = machine.x(rm(machine), type).xor(machine.field(30).to(type).neg()).add(machine.field(10));
  // CSET, CSETM and CINC need no selection.
  const step = rn(machine).eq(rm(machine)).and(machine.field(30).isZero()).and(machine.field(10));
  const result = step.constant ? first.add(condition.isZero()) : select(condition, first, second);
  machine.setX(rd(machine), result);
}

function divide(machine: Machine): Effect {
  const type = operandType(machine);
  const [dividend, divisor] = [machine.x(rn(machine), type), machine.x(rm(machine), type)];
  // WebAssembly traps where Arm gives 0 (a zero divisor) or wraps (the least integer over -1).
  const quotient = machine.choice(10)
    ? choose(divisor.add(1).above(1), dividend.divSigned(divisor), dividend.mul(divisor))
    : choose(divisor.ne(0), dividend.div(divisor), 0);
  machine.setX(rd(machine), quotient);
}

function shiftVariable(machine: Machine): Effect {
  const type = operandType(machine);
  const shift = SHIFTS[machine.choice(11, 10)];
  machine.setX(rd(machine), machine.x(rn(machine), type)[shift](machine.x(rm(machine), type)));
}

/** Swaps neighbouring groups of bits, for each group size from `smallest` up to half of `container`. */
function reverse(value: Value, smallest: number, container: number): Value {
  let result = value;
  for (let group = smallest; group < container; group *= 2) {
    const mask = constant(value.type, (2n ** 64n - 1n) / (2n ** BigInt(group) + 1n));
    result =
      group * 2 === value.width
        ? result.ror(group)
        : result.shr(group).and(mask).or(result.and(mask).shl(group));
  }
  return result;
}

/** RBIT is mostly followed by CLZ, to count trailing zeros. */
function reverseBits(value: Value): Value {
  const reversed = reverse(value, 1, value.width);
  reversed.mirror = value;
  return reversed;
}

function oneSource(machine: Machine): Effect {
  const value = machine.x(rn(machine), operandType(machine));
  const opcode = machine.choice(12, 10);
  if (opcode > 5 || (opcode === 3 && value.width === 32)) return machine.undefined();
  if (opcode === 0) machine.setX(rd(machine), reverseBits(value));
  else if (opcode < 4) machine.setX(rd(machine), reverse(value, 8, 8 << opcode));
  else
    machine.setX(
      rd(machine),
      opcode === 4 ? value.leadingZeros() : value.xor(value.sar(1)).leadingZeros().sub(1),
    );
}

/** Pointers are never signed, so signing, authenticating and stripping all leave them as they are. */
function pointerAuthentication(machine: Machine): Effect {
  const opcode = machine.field(14, 10);
  machine.undefinedIf(opcode.above(17).or(opcode.above(7).and(rn(machine).ne(31))));
}

function accumulate(machine: Machine, product: Value): Effect {
  const addend = machine.x(ra(machine), product.type);
  machine.setX(rd(machine), machine.choice(15) ? addend.sub(product) : addend.add(product));
}

function multiplyAdd(machine: Machine): Effect {
  const type = operandType(machine);
  accumulate(machine, machine.x(rn(machine), type).mul(machine.x(rm(machine), type)));
}

function multiplyAddLong(machine: Machine): Effect {
  const widen = machine.choice(23) ? "to" : "toSigned";
  const [left, right] = [rn(machine), rm(machine)].map((register) =>
    machine.x(register, "i32")[widen]("i64"),
  );
  accumulate(machine, left.mul(right));
}

function multiplyHigh(machine: Machine): Effect {
  const [left, right] = [machine.x(rn(machine)), machine.x(rm(machine))];
  const shift = machine.choice(23) ? "shr" : "sar";
  const [leftLow, rightLow] = [left.zeroExtend(32), right.zeroExtend(32)];
  const [leftHigh, rightHigh] = [left[shift](32), right[shift](32)];
  const middle = leftHigh.mul(rightLow).add(leftLow.mul(rightLow).shr(32));
  const carried = leftLow.mul(rightHigh).add(middle.zeroExtend(32));
  machine.setX(rd(machine), leftHigh.mul(rightHigh).add(middle[shift](32)).add(carried[shift](32)));
}

/** Data processing (register). */
export const DATA_REGISTER: readonly Encoding[] = [
  encoding(". .. 01010 .. . ..... ...... ..... .....", logicalShifted),
  encoding(". . . 01011 .. 0 ..... ...... ..... .....", addShifted),
  encoding(". . . 01011 00 1 ..... ... ... ..... .....", addExtended),
  encoding(". . . 11010000 ..... 000000 ..... .....", addWithCarry),
  encoding(". . 1 11010010 ..... .... . 0 ..... 0 ....", conditionalCompare),
  encoding(". . 0 11010100 ..... .... 0 . ..... .....", conditionalSelect),
  encoding(". 0 0 11010110 ..... 00001. ..... .....", divide),
  encoding(". 0 0 11010110 ..... 0010.. ..... .....", shiftVariable),
  // PACGA: the code of any value is zero.
  encoding("1 0 0 11010110 ..... 001100 ..... .....", (machine) => machine.setX(rd(machine), i32(0))),
  encoding(". 1 0 11010110 00000 000... ..... .....", oneSource),
  encoding("1 1 0 11010110 00001 0..... ..... .....", pointerAuthentication),
  encoding(". 00 11011 000 ..... . ..... ..... .....", multiplyAdd),
  encoding("1 00 11011 .01 ..... . ..... ..... .....", multiplyAddLong),
  encoding("1 00 11011 .10 ..... 0 ..... ..... .....", multiplyHigh),
];
