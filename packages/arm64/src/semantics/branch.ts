import { StopCode } from "../layout.ts";
import { i32, i64, type Value } from "../wasm/value.ts";
import { holds } from "./flags.ts";
import {
  type Effect,
  type Encoding,
  encoding,
  type Machine,
  operandType,
  rd,
  rn,
  signedField,
} from "./machine.ts";

const LINK_REGISTER = 30;

function relative(machine: Machine, high: number, low: number): Value {
  return machine.pc().add(signedField(machine, high, low).shl(2));
}

function branchOrCall(machine: Machine, target: Value, links: number): Effect {
  if (links) machine.setX(i32(LINK_REGISTER), machine.pc().add(4));
  machine.branch(links ? "call" : "jump", target);
}

function conditional(machine: Machine): Effect {
  machine.branch("jump", relative(machine, 23, 5), holds(machine.flags(), machine.field(3, 0)));
}

function branchOnZero(machine: Machine, tested: Value, target: Value): Effect {
  machine.branch("jump", target, machine.choice(24) ? tested.ne(0) : tested.isZero());
}

function compareAndBranch(machine: Machine): Effect {
  branchOnZero(machine, machine.x(rd(machine), operandType(machine)), relative(machine, 23, 5));
}

function testAndBranch(machine: Machine): Effect {
  const type = operandType(machine);
  const bit = i64(1).shl(machine.field(23, 19).add(type === "i64" ? 32 : 0));
  branchOnZero(machine, machine.x(rd(machine), type).and(bit), relative(machine, 18, 5));
}

function toRegister(machine: Machine): Effect {
  branchOrCall(machine, machine.x(rn(machine)), machine.choice(21));
}

function exception(code: number): (machine: Machine) => Effect {
  return (machine) => machine.stop(code, machine.field(20, 5));
}

/** Branches and exception generation. The authenticating forms act as the plain ones. */
export const BRANCH: readonly Encoding[] = [
  encoding(". 00101 ..........................", (machine) =>
    branchOrCall(machine, relative(machine, 25, 0), machine.choice(31)),
  ),
  encoding("0101010 0 ................... 0 ....", conditional),
  encoding(". 011010 . ................... .....", compareAndBranch),
  encoding(". 011011 . ..... .............. .....", testAndBranch),
  encoding("1101011 000. 11111 000000 ..... 00000", toRegister),
  encoding("1101011 000. 11111 00001. ..... 11111", toRegister),
  encoding("1101011 100. 11111 00001. ..... .....", toRegister),
  encoding("1101011 0010 11111 000000 ..... 00000", (machine) =>
    machine.branch("return", machine.x(rn(machine))),
  ),
  encoding("1101011 0010 11111 00001. 11111 11111", (machine) =>
    machine.branch("return", machine.x(i32(LINK_REGISTER))),
  ),
  encoding("11010100 000 ................ 000 01", exception(StopCode.supervisorCall)),
  encoding("11010100 001 ................ 000 00", exception(StopCode.breakpoint)),
  encoding("11010100 010 1111000000000000 000 00", (machine) => machine.callHost()),
];
