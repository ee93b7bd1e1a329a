import { blend, lanes, shuffle, splat } from "../wasm/simd.ts";
import { i32, i64, select, type Value } from "../wasm/value.ts";
import { type Effect, type Encoding, encoding, type Machine, rd, rm, rn } from "./machine.ts";
import { broadcast, bytesFrom, element, lookUp, setVector, unzip, withElement, zip } from "./vector.ts";

/** The lowest set bit of imm5 gives the element size, and the bits above it the index. */
function copy(
  execute: (machine: Machine, size: number, index: Value) => Effect,
): (machine: Machine) => Effect {
  return (machine) => {
    const size = [0, 1, 2, 3].find((bit) => machine.choice(16 + bit));
    if (size === undefined) machine.undefined();
    else execute(machine, size, machine.field(20, 17 + size));
  };
}

/** One lane of 64 bits is not a vector. */
function requireVector(machine: Machine, size: number): Effect {
  if (size === 3) machine.undefinedIf(machine.field(30).isZero());
}

function duplicateElement(machine: Machine, size: number, index: Value): Effect {
  requireVector(machine, size);
  setVector(machine, broadcast(machine.v(rn(machine)), size, index));
}

function duplicateGeneral(machine: Machine, size: number): Effect {
  requireVector(machine, size);
  setVector(machine, splat(size, machine.x(rn(machine))));
}

function duplicateScalar(machine: Machine, size: number, index: Value): Effect {
  machine.setV(rd(machine), element(machine.v(rn(machine)), size, index));
}

function moveToGeneral(machine: Machine, size: number, index: Value): Effect {
  const [wide, signed] = [machine.choice(30), !machine.choice(12)];
  if (signed ? size > 1 + wide : (size === 3) !== (wide === 1)) return machine.undefined();
  const value = element(machine.v(rn(machine)), size, index, signed);
  machine.setX(rd(machine), wide ? value.toSigned("i64") : value);
}

function insertGeneral(machine: Machine, size: number, index: Value): Effect {
  machine.setV(rd(machine), withElement(machine.v(rd(machine)), size, index, machine.x(rn(machine))));
}

function insertElement(machine: Machine, size: number, index: Value): Effect {
  const value = element(machine.v(rn(machine)), size, machine.field(14, 11 + size));
  machine.setV(rd(machine), withElement(machine.v(rd(machine)), size, index, value));
}

/** Arm's VFPExpandImm: the bits of the float that an eight-bit immediate stands for. */
export function expandFloatImmediate(immediate: Value, size: number): Value {
  const [width, exponentBits] = [8 << size, [0, 5, 8, 11][size]];
  const exponent = select(immediate.bits(6), i32(2 ** (exponentBits - 3) - 1), 2 ** (exponentBits - 3));
  const top = immediate
    .bits(7)
    .shl(exponentBits - 2)
    .or(exponent)
    .shl(6)
    .or(immediate.bits(5, 0));
  return top.to(size === 3 ? "i64" : "i32").shl(width - exponentBits - 5);
}

function modifiedImmediate(machine: Machine): Effect {
  const [mode, inverts, isHalf] = [machine.choice(15, 12), machine.choice(29), machine.choice(11)];
  const immediate = machine.field(18, 16).shl(5).or(machine.field(9, 5));
  if (isHalf && (mode !== 15 || inverts)) return machine.undefined();
  if (mode === 15) {
    const size = isHalf ? 1 : 2 + inverts;
    requireVector(machine, size);
    return setVector(machine, splat(size, expandFloatImmediate(immediate, size)));
  }
  if (mode === 14) {
    let mask = i64(0);
    for (let bit = 0; bit < 8; bit++)
      mask = mask.or(
        immediate
          .bits(bit)
          .to("i64")
          .mul(0xffn << BigInt(8 * bit)),
      );
    return setVector(machine, inverts ? splat(3, mask) : splat(0, immediate));
  }
  const shiftsOnes = mode >= 12;
  const shifted = shiftsOnes
    ? immediate
        .add(1)
        .shl(8 << (mode & 1))
        .sub(1)
    : immediate.shl((mode & 6) * 4);
  const value = splat(mode >> 2 === 2 ? 1 : 2, inverts ? shifted.not() : shifted);
  if (shiftsOnes || !(mode & 1)) return setVector(machine, value);
  setVector(machine, machine.v(rd(machine))[inverts ? "and" : "or"](value));
}

function bitwise(machine: Machine): Effect {
  const [first, second, old] = [rn(machine), rm(machine), rd(machine)].map((register) => machine.v(register));
  const operations = [
    () => first.and(second),
    () => first.and(second.not()),
    () => (rn(machine).eq(rm(machine)).constant ? first : first.or(second)),
    () => first.or(second.not()),
    () => first.xor(second),
    () => blend(old, first, second),
    () => blend(second, first, old),
    () => blend(second, old, first),
  ];
  setVector(machine, operations[machine.choice(29) * 4 + machine.choice(23, 22)]());
}

/** Vn and Vm as one run of lanes. The 64-bit forms have all of it in the first vector. */
function concatenated(machine: Machine): [Value, Value] {
  const [first, second] = [machine.v(rn(machine)), machine.v(rm(machine))];
  return [machine.choice(30) ? first : zip(3, first, second, 0), second];
}

/** The first and the second lane of each pair in Vn and Vm. */
export function lanePairs(machine: Machine, size: number): [even: Value, odd: Value] {
  const vectors = concatenated(machine);
  return [unzip(size, ...vectors, 0), unzip(size, ...vectors, 1)];
}

function permute(machine: Machine): Effect {
  const [size, part, opcode] = [machine.choice(23, 22), machine.choice(14), machine.choice(13, 12)];
  if (opcode === 0) return machine.undefined();
  requireVector(machine, size);
  if (opcode === 1) return setVector(machine, unzip(size, ...concatenated(machine), part));
  const [first, second] = [machine.v(rn(machine)), machine.v(rm(machine))];
  const start = opcode === 3 ? part * ((4 << machine.choice(30)) >> size) : part;
  const source = (index: number): number =>
    (index & 1) * (16 >> size) + start + (opcode === 3 ? index >> 1 : index & ~1);
  setVector(machine, shuffle(size, first, second, source));
}

function extractBytes(machine: Machine): Effect {
  if (!machine.choice(30)) machine.undefinedIf(machine.field(14));
  setVector(machine, bytesFrom(...concatenated(machine), machine.field(14, 11)));
}

function tableLookup(machine: Machine): Effect {
  const length = machine.choice(14, 13) + 1;
  const indices = machine.v(rm(machine));
  const found = lookUp(
    Array.from({ length }, (_, index) => machine.v(rn(machine).add(index).and(31))),
    indices,
  );
  const kept = machine.v(rd(machine)).and(lanes("geUnsigned", 0, indices, splat(0, 16 * length)));
  setVector(machine, machine.choice(12) ? found.or(kept) : found);
}

/** Advanced SIMD copy, modified immediate, bitwise, permute, extract and table lookup. */
export const SIMD_MOVE: readonly Encoding[] = [
  encoding("0 . 0 01110000 ..... 0 0000 1 ..... .....", copy(duplicateElement)),
  encoding("0 . 0 01110000 ..... 0 0001 1 ..... .....", copy(duplicateGeneral)),
  encoding("0 1 0 11110000 ..... 0 0000 1 ..... .....", copy(duplicateScalar)),
  encoding("0 . 0 01110000 ..... 0 01.1 1 ..... .....", copy(moveToGeneral)),
  encoding("0 1 0 01110000 ..... 0 0011 1 ..... .....", copy(insertGeneral)),
  encoding("0 1 1 01110000 ..... 0 .... 1 ..... .....", copy(insertElement)),
  encoding("0 . . 0111100000 ... .... . 1 ..... .....", modifiedImmediate),
  encoding("0 . . 01110 .. 1 ..... 00011 1 ..... .....", bitwise),
  encoding("0 . 001110 .. 0 ..... 0 ... 10 ..... .....", permute),
  encoding("0 . 101110 00 0 ..... 0 .... 0 ..... .....", extractBytes),
  encoding("0 . 001110 00 0 ..... 0 .. . 00 ..... .....", tableLookup),
];
