import { Summary } from "./semantics/summary.ts";

/** Whether the CPU can execute this instruction word. */
export function decodes(word: number): boolean {
  return !new Summary(word).isUndefined;
}
