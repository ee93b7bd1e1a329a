import type { Advice } from "../profile-report.ts";
import { codeAdvice } from "./code.ts";
import { imageAdvice } from "./images.ts";
import type { Measured } from "./weighted.ts";
import { workAdvice } from "./work.ts";

/** What would make this launch cheaper, with the greatest measured cost first. */
export function adviseOn(profile: Measured): Advice[] {
  return [...codeAdvice(profile), ...workAdvice(profile), ...imageAdvice(profile)]
    .sort((a, b) => b.weight - a.weight)
    .map(({ weight: _, ...advice }) => advice);
}
