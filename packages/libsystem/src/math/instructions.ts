import { type Exports, named } from "@premain/phase/guest";
import { machineCode, RET } from "../symbols.ts";

/** The `type` field of a floating-point instruction. */
const Type = { single: 0, double: 1 << 22, half: 3 << 22 } as const;

/** Each is written for `s0`, `s1` and `s2`, with the result in `s0` or `x0`. */
const FRINTX = 0x1e274000;
const FCVTZS = 0x9e380000;
const FCVTAS = 0x9e240000;
const BODIES = {
  fabs: [0x1e20c000],
  sqrt: [0x1e21c000],
  ceil: [0x1e24c000], // frintp
  floor: [0x1e254000], // frintm
  trunc: [0x1e25c000], // frintz
  round: [0x1e264000], // frinta
  rint: [FRINTX],
  nearbyint: [0x1e27c000], // frinti
  lrint: [FRINTX, FCVTZS],
  llrint: [FRINTX, FCVTZS],
  lround: [FCVTAS],
  llround: [FCVTAS],
  fmax: [0x1e216800], // fmaxnm
  fmin: [0x1e217800], // fminnm
  fma: [0x1f010800], // fmadd
};
const WITH_HALF_FORM = ["fabs", "sqrt", "ceil", "floor", "trunc", "round", "rint", "fmax", "fmin", "fma"];

function forms([name, words]: [string, number[]]): Exports {
  const code = (type: number): Exports[string] =>
    machineCode(...words.map((word) => (word | type) >>> 0), RET);
  return {
    ...named(`${name} ${name}l`, code(Type.double)),
    [`${name}f`]: code(Type.single),
    ...(WITH_HALF_FORM.includes(name) && { [`__${name}f16`]: code(Type.half) }),
  };
}

const ALL_ONES = 0x6f07e7e2; //          movi v2.2d, #-1
const TAKE_SIGN = 0x6ee21c20; //         bif  v0.16b, v1.16b, v2.16b
const CLEAR_SIGN_DOUBLE = 0x6ee0f842; // fneg v2.2d, v2.2d
const CLEAR_SIGN_SINGLE = 0x6ea0f842; // fneg v2.4s, v2.4s

/** The functions of `<math.h>` that the CPU has, so they are exact and follow the rounding mode. */
export const mathInstructions = (): Exports => ({
  ...Object.assign({}, ...Object.entries(BODIES).map(forms)),
  ...named("copysign copysignl", machineCode(ALL_ONES, CLEAR_SIGN_DOUBLE, TAKE_SIGN, RET)),
  copysignf: machineCode(ALL_ONES, CLEAR_SIGN_SINGLE, TAKE_SIGN, RET),
});
