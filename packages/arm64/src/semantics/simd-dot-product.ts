import { shuffle } from "../wasm/simd.ts";
import type { Value } from "../wasm/value.ts";
import { Lanes } from "./lane-arithmetic.ts";
import { type Encoding, encoding, rm } from "./machine.ts";
import {
  byElement,
  executeInteger,
  type IntegerOperation,
  indexedElement,
  type Operands,
  sized,
} from "./simd-form.ts";
import { unzip } from "./vector.ts";

/** The element size of every result here. */
const WORD = 2;

/** Multiplies the low (0) or high (1) eight bytes, and adds neighbouring products into words. */
type PairedProducts = (left: Value, right: Value, half: number, signed: boolean) => Value;

const sameSigns: PairedProducts = (left, right, half, signed) =>
  new Lanes(1, signed).addPairsLong(new Lanes(0, signed).mulLong(left, right, half));

/** An unsigned byte times a signed one always fits a signed halfword. */
const unsignedBySigned: PairedProducts = (left, right, half) => {
  const [bytes, halfwords] = [new Lanes(0, true), new Lanes(1, true)];
  return halfwords.addPairsLong(halfwords.mul(bytes.asUnsigned.widen(left, half), bytes.widen(right, half)));
};

const signedByUnsigned: PairedProducts = (left, right, half, signed) =>
  unsignedBySigned(right, left, half, signed);

/** Adds to each word of Vd the four products of the bytes in that word of Vn and of Vm. */
function accumulate(products: PairedProducts, { lanes, n, m, d }: Operands): Value {
  const [low, high] = [0, 1].map((half) => products(n, m, half, lanes.signed));
  return lanes.add(d, lanes.add(unzip(WORD, low, high, 0), unzip(WORD, low, high, 1)));
}

function dotProduct(products: PairedProducts): IntegerOperation {
  return { sizes: "s", compute: (operands) => accumulate(products, operands) };
}

/** Vn and Vm each hold two rows of eight bytes. Word `2 * i + j` of Vd gains the dot product of rows `i` and `j`. */
function matrixMultiply(u: string, opcode: string, products: PairedProducts): Encoding {
  const compute = (operands: Operands): Value => {
    const { n, m, d } = operands;
    const addColumns = (total: Value, half: number): Value =>
      accumulate(products, {
        ...operands,
        n: shuffle(WORD, n, n, (index) => (index & 2) + half),
        m: shuffle(WORD, m, m, (index) => 2 * (index & 1) + half),
        d: total,
      });
    return [0, 1].reduce(addColumns, d);
  };
  return encoding(`0 1 ${u} 01110 10 0 ..... 1 ${opcode} 1 ..... .....`, (machine) =>
    executeInteger(machine, { sizes: "s", compute }, WORD, machine.v(rm(machine))),
  );
}

/** USDOT and SUDOT by element, in which bit 23 is not part of a size but says which operand is unsigned. */
function mixedByElement(firstIsUnsigned: string, products: PairedProducts): Encoding {
  return encoding(`0 . 0 01111 ${firstIsUnsigned} 0 . . .... 1111 . 0 ..... .....`, (machine) =>
    executeInteger(machine, dotProduct(products), WORD, indexedElement(machine, WORD)),
  );
}

/** Sums of products of bytes: FEAT_DotProd and FEAT_I8MM. */
export const SIMD_DOT_PRODUCT: readonly Encoding[] = [
  sized(".", "0 ..... 1 0010 1", dotProduct(sameSigns)),
  byElement(".", "1110", dotProduct(sameSigns)),
  sized("0", "0 ..... 1 0011 1", dotProduct(unsignedBySigned)),
  mixedByElement("1", unsignedBySigned),
  mixedByElement("0", signedByUnsigned),
  matrixMultiply(".", "0100", sameSigns),
  matrixMultiply("0", "0101", unsignedBySigned),
];
