// What `profile` and `diff` both read.
import { readFileSync } from "node:fs";
import { type Diagnostic, InputError, isError, plainReason } from "@premain/phase";
import { type Profile, profile, readDsym } from "@premain/profiler";
import type { Budget, BudgetReport } from "@premain/profiler/compare";
import type { LaunchFlags } from "../options.ts";
import { optionsFor, pipelineFor } from "../pipeline.ts";
import { stderr } from "../terminal.ts";

export interface ProfilingFlags extends LaunchFlags {
  readonly budget?: string;
  readonly dsym?: readonly string[];
  readonly details?: boolean;
}

export function readInputFile(path: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${plainReason(error)}`);
  }
}

export async function readBudget({ budget }: ProfilingFlags): Promise<Budget | undefined> {
  if (budget === undefined) return undefined;
  return (await import("@premain/profiler/compare")).parseBudget(readInputFile(budget), budget);
}

export async function profiler(flags: ProfilingFlags): Promise<(target: string) => Promise<Profile>> {
  const options = {
    ...optionsFor(flags),
    dsyms: flags.dsym?.map(readDsym),
    captureOutput: flags.json === true,
  };
  const pipeline = await pipelineFor(flags);
  return (target) => stderr.showingProgress(`Profiling ${target}`, () => profile(pipeline, target, options));
}

export function statusOf(diagnostics: readonly Diagnostic[], budget: BudgetReport | undefined): number {
  return budget?.passes === false || diagnostics.some(isError) ? 1 : 0;
}
