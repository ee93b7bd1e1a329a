import {
  type Address,
  type CType,
  double,
  type Exports,
  float,
  type Guest,
  hostFunction,
  int,
  int64,
  named,
  ptr,
  struct,
  uint64,
} from "@premain/phase/guest";
import { fail } from "../errno.ts";
import {
  continuesNumber,
  DOUBLE,
  type FloatFormat,
  isSpace,
  type Parsed,
  parseInteger,
  parseReal,
  SINGLE,
} from "../format/parse-number.ts";
import { constantText, readText, toByteString } from "../text.ts";

/** The size of a `char` or a `wchar_t`. */
type Unit = 1 | 4;

function convert<T>(
  guest: Guest,
  unit: Unit,
  text: Address,
  endAt: Address,
  parse: (text: string) => Parsed<T>,
): T {
  const { memory } = guest;
  const codeAt = (address: Address): number => (unit === 1 ? memory.u8(address) : memory.i32(address));
  let start = text;
  while (isSpace(codeAt(start))) start += unit;
  let end = start;
  for (
    let previous: number | undefined, code = codeAt(end);
    continuesNumber(previous, code);
    code = codeAt(end)
  ) {
    previous = code;
    end += unit;
  }
  const bytes = memory.bytes(start, end - start);
  const token = toByteString(unit === 1 ? bytes : bytes.filter((_byte, index) => index % unit === 0));
  const { value, length, outOfRange } = parse(token);
  if (outOfRange) fail(guest, "ERANGE");
  if (endAt !== 0) memory.setPointer(endAt, length === 0 ? text : start + length * unit);
  return value;
}

function toInteger(
  guest: Guest,
  unit: Unit,
  text: Address,
  endAt: Address,
  base: number,
  signed: boolean,
): bigint {
  return convert(guest, unit, text, endAt, (token) => {
    const parsed = parseInteger(base < 0 || base === 1 || base > 36 ? "" : token, base, signed);
    // Unlike glibc, Darwin reports text that holds no number.
    if (parsed.length === 0) fail(guest, "EINVAL");
    return parsed;
  });
}

/** Every locale here writes numbers alike, so an `_l` function is the plain one. */
function inAnyLocale(prefix: string, suffixes: string, symbol: Exports[string]): Exports {
  return named(suffixes.replace(/\w+/g, `${prefix}$& ${prefix}$&_l`), symbol);
}

function converters(prefix: string, unit: Unit): Exports {
  const integer = (signed: boolean): Exports[string] =>
    hostFunction([ptr, ptr, int], int64, (guest, text, end, base) =>
      toInteger(guest, unit, text, end, base, signed),
    );
  const real = (type: CType<number>, format: FloatFormat): Exports[string] =>
    hostFunction([ptr, ptr], type, (guest, text, end) =>
      convert(guest, unit, text, end, (token) => parseReal(token, format)),
    );
  return {
    ...inAnyLocale(prefix, unit === 1 ? "l ll imax q" : "l ll imax", integer(true)),
    ...inAnyLocale(prefix, unit === 1 ? "ul ull umax uq" : "ul ull umax", integer(false)),
    ...inAnyLocale(prefix, "d ld", real(double, DOUBLE)),
    ...inAnyLocale(prefix, "f", real(float, SINGLE)),
  };
}

const divT = struct("div_t", { quot: int, rem: int });
const ldivT = struct("ldiv_t", { quot: int64, rem: int64 });

/** The numeric conversions and arithmetic of `<stdlib.h>`, `<inttypes.h>` and `<wchar.h>`. */
export const conversionHeader: Exports = {
  ...converters("strto", 1),
  ...converters("wcsto", 4),
  ...inAnyLocale(
    "ato",
    "i",
    hostFunction([ptr], int, (guest, text) =>
      Number(BigInt.asIntN(32, toInteger(guest, 1, text, 0, 10, true))),
    ),
  ),
  ...inAnyLocale(
    "ato",
    "l ll",
    hostFunction([ptr], int64, (guest, text) => toInteger(guest, 1, text, 0, 10, true)),
  ),
  ...inAnyLocale(
    "ato",
    "f",
    hostFunction([ptr], double, (guest, text) =>
      convert(guest, 1, text, 0, (token) => parseReal(token, DOUBLE)),
    ),
  ),
  strtonum: hostFunction([ptr, int64, int64, ptr], int64, (guest, text, least, most, problemAt) => {
    const token = readText(guest.memory, text).replace(/^[ \t-\r]+/, "");
    const { value, length, outOfRange } = parseInteger(token, 10, true);
    const isInvalid = least > most || length === 0 || length < token.length;
    const isOutside = outOfRange || value < least || value > most;
    const problem = isInvalid
      ? "invalid"
      : isOutside && (value < least || (outOfRange && value < 0) ? "too small" : "too large");
    if (problemAt !== 0) guest.memory.setPointer(problemAt, problem ? constantText(guest, problem) : 0);
    if (problem) fail(guest, isInvalid ? "EINVAL" : "ERANGE");
    return problem ? 0n : value;
  }),

  abs: hostFunction([int], int, (_guest, value) => Math.abs(value)),
  ...named(
    "labs llabs imaxabs",
    hostFunction([int64], uint64, (_guest, value) => (value < 0 ? -value : value)),
  ),
  // Dividing by zero gives zero on arm64.
  div: hostFunction([int, int], divT, (_guest, a, b) => ({ quot: (a / b) | 0, rem: b === 0 ? a : a % b })),
  ...named(
    "ldiv lldiv imaxdiv",
    hostFunction([int64, int64], ldivT, (_guest, a, b) =>
      b === 0n ? { quot: 0n, rem: a } : { quot: a / b, rem: a % b },
    ),
  ),
};
