import { type CType, double, type Exports, float } from "@premain/phase/guest";
import { DOUBLE, type FloatFormat, SINGLE } from "../format/parse-number.ts";
import { named } from "../symbols.ts";

/** A function's `double`, `long double` and `float` forms. A `float` is computed as a double and then rounded. */
export function inEachPrecision(
  name: string,
  define: (real: CType<number>, format: FloatFormat) => Exports[string],
): Exports {
  // The letter goes before a suffix such as `_r`.
  const withLetter = (letter: string): string => name.replace(/(_r|_stret)?$/, `${letter}$&`);
  // Apple's own additions have no `long double` form.
  const doubles = name.startsWith("__") ? name : `${name} ${withLetter("l")}`;
  return { ...named(doubles, define(double, DOUBLE)), [withLetter("f")]: define(float, SINGLE) };
}
