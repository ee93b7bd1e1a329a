import type { Value } from "../wasm/value.ts";
import type { Shape } from "./float-exact.ts";
import { type Effect, type Machine, rd } from "./machine.ts";
import { lowPart } from "./vector.ts";

/** Which of the vector and scalar forms an instruction has, as the pattern of bit 28. */
export const Forms = { vector: "0", scalar: "1", both: "." } as const;
export type Forms = (typeof Forms)[keyof typeof Forms];

/** Runs `compute` on the shape that bit 28 and Q select, and writes its result to Vd. */
export function executeFloat(machine: Machine, size: number, compute: (shape: Shape) => Value): Effect {
  const [isScalar, q] = [machine.choice(28), machine.choice(30)];
  if (!q && (isScalar || size === 3)) return machine.undefined();
  const result = compute({ size, count: isScalar ? 1 : (8 << q) >> size });
  machine.setV(rd(machine), isScalar ? result : lowPart(result, 3 + q));
}
