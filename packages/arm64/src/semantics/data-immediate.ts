import { constant, i32, i64, select, type Value } from "../wasm/value.ts";
import { resultFlags } from "./flags.ts";
import {
  type Effect,
  type Encoding,
  encoding,
  type Machine,
  operandType,
  rd,
  rm,
  rn,
  signedField,
} from "./machine.ts";

/** ADD, ADDS, SUB and SUBS in every form. `toSp` says whether a plain result may go to the stack pointer. */
export function addOrSubtract(machine: Machine, left: Value, right: Value, toSp: boolean): Effect {
  const subtracts = machine.choice(30);
  const setsFlags = machine.choice(29);
  const result = subtracts ? left.sub(right) : left.add(right);
  if (setsFlags) machine.setFlags({ kind: subtracts ? "subtract" : "add", left, right });
  if (toSp && !setsFlags) machine.setXOrSp(rd(machine), result);
  else machine.setX(rd(machine), result);
}

/** AND, ORR, EOR and ANDS in both forms. */
export function logical(machine: Machine, right: Value, toSp: boolean): Effect {
  const opcode = machine.choice(30, 29);
  const left = machine.x(rn(machine), right.type);
  const result = opcode === 1 ? left.or(right) : opcode === 2 ? left.xor(right) : left.and(right);
  if (opcode === 3) machine.setFlags(resultFlags(result));
  if (toSp && opcode !== 3) machine.setXOrSp(rd(machine), result);
  else machine.setX(rd(machine), result);
}

function pcRelative(machine: Machine): Effect {
  const offset = signedField(machine, 23, 5).shl(2).or(machine.field(30, 29));
  const pc = machine.pc();
  machine.setX(rd(machine), machine.choice(31) ? pc.and(-4096).add(offset.shl(12)) : pc.add(offset));
}

function addImmediate(machine: Machine): Effect {
  const type = operandType(machine);
  const immediate = machine.field(21, 10).shl(machine.field(22).mul(12));
  addOrSubtract(machine, machine.xOrSp(rn(machine), type), immediate.to(type), true);
}

function logicalImmediate(machine: Machine): Effect {
  const type = operandType(machine);
  if (type === "i32") machine.undefinedIf(machine.field(22));
  const imms = machine.field(15, 10);
  const lengthCode = machine.field(22).shl(6).or(imms.xor(63));
  const elementSize = i32(1).shl(i32(31).sub(lengthCode.leadingZeros()));
  const levels = elementSize.sub(1);
  const topBit = imms.and(levels);
  machine.undefinedIf(lengthCode.below(2).or(topBit.eq(levels)));
  let mask = i64(2).shl(topBit).sub(1);
  // A shift by 64 is a shift by 0, so steps past the full width change nothing.
  for (let step = 0; step < 5; step++) mask = mask.or(mask.shl(elementSize.shl(step)));
  logical(machine, mask.ror(machine.field(21, 16)).to(type), true);
}

function moveWide(machine: Machine): Effect {
  const type = operandType(machine);
  const opcode = machine.choice(30, 29);
  if (opcode === 1) return machine.undefined();
  if (type === "i32") machine.undefinedIf(machine.field(22));
  const shift = machine.field(22, 21).shl(4);
  const immediate = machine.field(20, 5).to(type).shl(shift);
  if (opcode !== 3) return machine.setX(rd(machine), opcode === 0 ? immediate.not() : immediate);
  const kept = machine.x(rd(machine), type).and(constant(type, 0xffff).shl(shift).not());
  machine.setX(rd(machine), kept.or(immediate));
}

/** N must equal sf, and the 32-bit forms have five-bit positions. */
function checkWidth(machine: Machine, wide: boolean): Effect {
  machine.undefinedIf(wide ? machine.field(22).isZero() : machine.field(22, 21).or(machine.field(15)));
}

function bitfield(machine: Machine): Effect {
  const type = operandType(machine);
  const opcode = machine.choice(30, 29);
  if (opcode === 3) return machine.undefined();
  checkWidth(machine, type === "i64");
  const source = machine.x(rn(machine), type);
  const [immr, imms] = [machine.field(21, 16), machine.field(15, 10)];
  const extracts = imms.atLeast(immr);
  const headroom = i32(source.width - 1).sub(imms);
  const right = select(extracts, immr, 0);
  const left = select(extracts, i32(0), i32(source.width).sub(immr));
  if (opcode === 0) {
    const simple = immr.constant === 0 && imms.constant !== undefined;
    const field = simple
      ? source.signExtend(Number(imms.constant) + 1)
      : source.shl(headroom).sar(headroom.add(right)).shl(left);
    return machine.setX(rd(machine), field);
  }
  const ones = constant(type, -1);
  const mask = ones.shr(headroom).shr(right).shl(left);
  const shifted = source.shr(right).shl(left);
  const isShift = mask.eq(ones.shr(right).shl(left)).constant;
  const field = isShift ? shifted : shifted.and(mask);
  machine.setX(rd(machine), opcode === 2 ? field : machine.x(rd(machine), type).and(mask.not()).or(field));
}

function extract(machine: Machine): Effect {
  const type = operandType(machine);
  checkWidth(machine, type === "i64");
  const [high, low] = [machine.x(rn(machine), type), machine.x(rm(machine), type)];
  const position = machine.field(15, 10);
  const rotates = rn(machine).eq(rm(machine)).constant;
  machine.setX(
    rd(machine),
    rotates ? low.ror(position) : low.shr(position).or(high.shl(1).shl(position.not())),
  );
}

/** Data processing (immediate). */
export const DATA_IMMEDIATE: readonly Encoding[] = [
  encoding(". .. 10000 ................... .....", pcRelative),
  encoding(". . . 100010 . ............ ..... .....", addImmediate),
  encoding(". .. 100100 . ...... ...... ..... .....", logicalImmediate),
  encoding(". .. 100101 .. ................ .....", moveWide),
  encoding(". .. 100110 . ...... ...... ..... .....", bitfield),
  encoding(". 00 100111 . 0 ..... ...... ..... .....", extract),
];
