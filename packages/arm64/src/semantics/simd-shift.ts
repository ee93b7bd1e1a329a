import { blend, zeroVector } from "../wasm/simd.ts";
import { i32, type Value } from "../wasm/value.ts";
import type { Lanes } from "./lane-arithmetic.ts";
import { type Effect, type Encoding, encoding, type Machine } from "./machine.ts";
import { executeInteger, half, type Operands, type Placement, type Sizes } from "./simd-form.ts";

/** The highest set bit of `immh` gives the element size. `u` is bit 29. */
export function shiftEncoding(
  u: string,
  opcode: string,
  execute: (machine: Machine, size: number) => Effect,
): Encoding {
  return encoding(`0 . ${u} . 11110 .... ... ${opcode} 1 ..... .....`, (machine) => {
    const size = [3, 2, 1, 0].find((bit) => machine.choice(19 + bit));
    return size === undefined ? machine.undefined() : execute(machine, size);
  });
}

function shift(
  u: string,
  opcode: string,
  sizes: Sizes,
  compute: (operands: Operands) => Value,
  placement?: Placement,
): Encoding {
  return shiftEncoding(u, opcode, (machine, size) =>
    executeInteger(machine, { sizes, compute, placement }, size, zeroVector()),
  );
}

function leftAmount({ machine, lanes }: Operands): Value {
  return machine.field(18 + lanes.size, 16);
}

export function rightAmount(machine: Machine, size: number): Value {
  return i32(8 << size).sub(machine.field(18 + size, 16));
}

function shiftRight({ machine, lanes, n, d }: Operands): Value {
  const shifted = lanes.shiftRight(n, rightAmount(machine, lanes.size), machine.choice(13) === 1);
  return machine.choice(12) ? lanes.add(d, shifted) : shifted;
}

function shiftRightInsert({ machine, lanes, n, d }: Operands): Value {
  const [mask, shifted] = [lanes.all(-1), n].map((value) =>
    lanes.shiftRight(value, rightAmount(machine, lanes.size), false),
  );
  return blend(mask, shifted, d);
}

function shiftLeftInsert(operands: Operands): Value {
  const { lanes, n, d } = operands;
  return blend(lanes.shl(lanes.all(-1), leftAmount(operands)), lanes.shl(n, leftAmount(operands)), d);
}

function shiftLeftSaturating(operands: Operands): Value {
  const { lanes, n } = operands;
  const shifted = lanes.shl(n, leftAmount(operands));
  return blend(lanes.equal(lanes.shr(shifted, leftAmount(operands)), n), shifted, lanes.limitToward(n));
}

function shiftLeftLong(operands: Operands): Value {
  const { machine, lanes, n } = operands;
  const widened = lanes.widen(n, half(machine));
  return leftAmount(operands).constant === 0 ? widened : lanes.wide.shl(widened, leftAmount(operands));
}

function narrowed({ machine, lanes, n }: Operands, source: Lanes): Value {
  return source.shiftRight(n, rightAmount(machine, lanes.size), machine.choice(11) === 1);
}

function narrowedSaturating(operands: Operands, source: Lanes): Value {
  return source.clamp(narrowed(operands, source), operands.lanes);
}

/** Advanced SIMD shift by immediate, on integers, with its scalar forms. */
export const SIMD_SHIFT: readonly Encoding[] = [
  shift(".", "00..0", "bhsd d", shiftRight),
  shift("1", "01000", "bhsd d", shiftRightInsert),
  shift("0", "01010", "bhsd d", (operands) => operands.lanes.shl(operands.n, leftAmount(operands))),
  shift("1", "01010", "bhsd d", shiftLeftInsert),
  shift("1", "01100", "bhsd bhsd", (operands) =>
    shiftLeftSaturating(operands).and(operands.lanes.isNegative(operands.n).not()),
  ),
  shift(".", "01110", "bhsd bhsd", shiftLeftSaturating),
  shift("0", "1000.", "bhs", (operands) => narrowed(operands, operands.lanes.asUnsigned.wide), "narrow"),
  shift(
    "1",
    "1000.",
    "bhs bhs",
    (operands) => narrowedSaturating(operands, operands.lanes.asSigned.wide),
    "narrow",
  ),
  shift(".", "1001.", "bhs bhs", (operands) => narrowedSaturating(operands, operands.lanes.wide), "narrow"),
  shift(".", "10100", "bhs", shiftLeftLong, "long"),
];
