import { READ, STATE, WRITE } from "../layout.ts";
import { after, at, load } from "../wasm/memory.ts";
import { i32, i64, select, type Value } from "../wasm/value.ts";
import { move, moveSingle } from "./load-store.ts";
import { type Effect, type Encoding, encoding, type Machine, ra, rd, rm, rn } from "./machine.ts";

// The monitor is the address of the last exclusive load, or zero. A host that switches threads
// clears it, as a kernel does, so no other thread can have written in between.
function exclusive(machine: Machine, scale: number, registers: Value[]): Effect {
  const address = machine.xOrSp(rn(machine));
  const loads = machine.choice(22) === 1;
  const size = 1 << scale;
  const place = machine.access(address, size * registers.length, loads ? READ : WRITE);
  const monitor = at(STATE.exclusiveAddress);
  if (loads) {
    for (const [index, register] of registers.entries())
      move(machine, { loads, scale }, register, after(place, index * size));
    return machine.store(monitor, address);
  }
  const succeeds = machine.pin(load("i64", monitor).eq(address));
  for (const [index, register] of registers.entries()) {
    machine.store(after(place, index * size), machine.x(register), size, succeeds);
  }
  machine.store(monitor, i64(0));
  machine.setX(rm(machine), succeeds.isZero());
}

function ordered(machine: Machine, loads: boolean): Effect {
  moveSingle(machine, { loads, scale: machine.choice(31, 30) }, machine.xOrSp(rn(machine)));
}

function compareAndSwap(machine: Machine, scale: number, count: number): Effect {
  const size = 1 << scale;
  const place = machine.access(machine.xOrSp(rn(machine)), size * count, READ | WRITE);
  const found = Array.from({ length: count }, (_, index) =>
    machine.pin(load("i64", after(place, index * size), size)),
  );
  const matches = found.reduce(
    (all, value, index) => all.and(value.eq(machine.x(rm(machine).add(index)).zeroExtend(size * 8))),
    i32(1),
  );
  for (const [index, value] of found.entries()) {
    machine.store(after(place, index * size), machine.x(rd(machine).add(index)), size, matches);
    machine.setX(rm(machine).add(index), value);
  }
}

function atomic(machine: Machine, combine: (old: Value, operand: Value, width: number) => Value): Effect {
  const size = 1 << machine.choice(31, 30);
  const place = machine.access(machine.xOrSp(rn(machine)), size, READ | WRITE);
  const old = machine.pin(load("i64", place, size));
  machine.store(place, combine(old, machine.x(rm(machine)), size * 8), size);
  machine.setX(rd(machine), old);
}

function atomicArithmetic(machine: Machine): Effect {
  const opcode = machine.choice(14, 12);
  atomic(machine, (old, operand, width) => {
    if (opcode < 4)
      return [old.add(operand), old.and(operand.not()), old.xor(operand), old.or(operand)][opcode];
    const greater =
      opcode < 6 ? old.signExtend(width).gt(operand.signExtend(width)) : old.above(operand.zeroExtend(width));
    return opcode & 1 ? select(greater, operand, old) : select(greater, old, operand);
  });
}

/** Exclusive, ordered and atomic accesses. */
export const LOAD_STORE_ATOMIC: readonly Encoding[] = [
  encoding(".. 001000 0 . 0 ..... . ..... ..... .....", (machine) =>
    exclusive(machine, machine.choice(31, 30), [rd(machine)]),
  ),
  encoding("1. 001000 0 . 1 ..... . ..... ..... .....", (machine) =>
    exclusive(machine, machine.choice(31, 30), [rd(machine), ra(machine)]),
  ),
  encoding(".. 001000 1 . 0 ..... . ..... ..... .....", (machine) =>
    ordered(machine, machine.choice(22) === 1),
  ),
  encoding(".. 111000 1 0 1 11111 1 100 00 ..... .....", (machine) => ordered(machine, true)),
  encoding(".. 001000 1 . 1 ..... . 11111 ..... .....", (machine) =>
    compareAndSwap(machine, machine.choice(31, 30), 1),
  ),
  encoding("0. 001000 0 . 1 ....0 . 11111 ..... ....0", (machine) =>
    compareAndSwap(machine, 2 + machine.choice(30), 2),
  ),
  encoding(".. 111000 . . 1 ..... 0 ... 00 ..... .....", atomicArithmetic),
  encoding(".. 111000 . . 1 ..... 1 000 00 ..... .....", (machine) =>
    atomic(machine, (_, operand) => operand),
  ),
];
