import { INTEGER_OPERATIONS, type IntegerOperation } from "../wasm/scalar-opcodes.ts";
import type { Value } from "../wasm/value.ts";

const OPPOSITES: readonly [IntegerOperation, IntegerOperation][] = [
  ["eq", "ne"],
  ["lt", "ge"],
  ["gt", "le"],
  ["below", "atLeast"],
  ["above", "atMost"],
];

/**
 * The same condition, in a form whose true case V8 lays out of line. V8 has no branch hints and falls through to the
 * false case, but first turns every negation and "not equal" into its opposite.
 */
export function unlikely(condition: Value): Value {
  const [operand] = condition.operands;
  const isNegation = condition.isZeroTest;
  if (isNegation && operand.isZeroTest) return nonZero(operand.operands[0]);
  const comparison = isNegation ? operand : condition;
  const [left, right] = comparison.operands;
  if (!right || (left.type !== "i32" && left.type !== "i64")) return condition;
  for (const pair of OPPOSITES) {
    const side = pair.findIndex((name) => INTEGER_OPERATIONS[name][left.type] === comparison.operator);
    if (side < 0) continue;
    const name = pair[side ^ Number(isNegation)];
    return name === "ne" ? nonZero(left.sub(right)) : left[name](right);
  }
  return condition;
}

function nonZero(value: Value): Value {
  return value.type === "i32" ? value : value.above(0);
}
