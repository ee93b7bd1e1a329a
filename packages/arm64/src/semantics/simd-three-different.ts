import type { Value } from "../wasm/value.ts";
import type { Encoding } from "./machine.ts";
import { byElement, half, type IntegerOperation, type Operands, type Sizes, sized } from "./simd-form.ts";
import { polynomialProduct } from "./simd-three-same.ts";

function different(u: string, opcode: string, operation: IntegerOperation): Encoding {
  return sized(u, `1 ..... ${opcode} 00`, operation);
}

function long(sizes: Sizes, compute: (operands: Operands) => Value): IntegerOperation {
  return { sizes, placement: "long", compute };
}

function widened({ machine, lanes }: Operands, value: Value): Value {
  return lanes.widen(value, half(machine));
}

/** The long and wide forms of addition and subtraction. */
function addLong(operands: Operands): Value {
  const { machine, lanes, n, m } = operands;
  return lanes.wide[machine.choice(13) ? "sub" : "add"](
    machine.choice(12) ? n : widened(operands, n),
    widened(operands, m),
  );
}

function addHighNarrow({ machine, lanes, n, m }: Operands): Value {
  const { wide } = lanes.asUnsigned;
  const total = wide[machine.choice(13) ? "sub" : "add"](n, m);
  return wide.shr(lanes.signed ? total : wide.add(total, wide.all(2 ** (lanes.width - 1))), lanes.width);
}

function differenceLong({ machine, lanes, n, m }: Operands): Value {
  return lanes.asUnsigned.widen(lanes.absoluteDifference(n, m), half(machine));
}

function product({ machine, lanes, n, m }: Operands): Value {
  return lanes.mulLong(n, m, half(machine));
}

function doubledProduct(operands: Operands): Value {
  const single = product(operands);
  return operands.lanes.wide.addSaturating(single, single);
}

function accumulating(
  method: "add" | "sub" | "addSaturating" | "subSaturating",
  term: (operands: Operands) => Value,
): (operands: Operands) => Value {
  return (operands) => operands.lanes.wide[method](operands.d, term(operands));
}

function polynomialLong({ machine, lanes, n, m }: Operands): Value {
  const [left, right] = [n, m].map((value) => lanes.asUnsigned.widen(value, half(machine)));
  return polynomialProduct(lanes.wide, left, right);
}

/** The U bit, the opcode, and the opcode of the by-element form. */
const MULTIPLICATIONS: [string, string, string, IntegerOperation][] = [
  [".", "1000", "0010", long("bhs", accumulating("add", product))],
  ["0", "1001", "0011", long("hs hs", accumulating("addSaturating", doubledProduct))],
  [".", "1010", "0110", long("bhs", accumulating("sub", product))],
  ["0", "1011", "0111", long("hs hs", accumulating("subSaturating", doubledProduct))],
  [".", "1100", "1010", long("bhs", product)],
  ["0", "1101", "1011", long("hs hs", doubledProduct)],
];

/** Advanced SIMD three different, with its scalar and by-element forms. */
export const SIMD_THREE_DIFFERENT: readonly Encoding[] = [
  different(".", "00..", long("bhs", addLong)),
  different(".", "01.0", { sizes: "bhs", placement: "narrow", compute: addHighNarrow }),
  different(".", "0101", long("bhs", accumulating("add", differenceLong))),
  different(".", "0111", long("bhs", differenceLong)),
  different("0", "1110", long("b", polynomialLong)),
  ...MULTIPLICATIONS.flatMap(([u, opcode, elementOpcode, operation]) => [
    different(u, opcode, operation),
    byElement(u, elementOpcode, operation),
  ]),
];
