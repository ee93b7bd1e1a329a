import type { Diagnostic, Phase, PhaseContext, Plans } from "@premain/phase";
import { adoptPlatform, type Subject } from "./subject.ts";

/** One phase's plan for a batch. */
export interface PhasePlan {
  readonly name: string;
  readonly plan: unknown;
  readonly diagnostics: readonly Diagnostic[];
  /** Absent for a plan that came from a closure. */
  readonly milliseconds?: number;
}

export type BatchContext = Omit<PhaseContext, "plans">;

/** Plans the phases that `done` does not cover. A plan sees only files and earlier plans. */
export function planPhases(
  subject: Subject,
  phases: readonly Phase[],
  context: BatchContext,
  done: readonly PhasePlan[] = [],
): PhasePlan[] {
  const planned = [...done];
  // Opening an SDK parses stubs, which a launch from a whole closure has no use for.
  if (done.length === phases.length) return planned;
  const sdk = subject.openSdk?.(context.files);
  for (const phase of phases.slice(done.length)) {
    const diagnostics: Diagnostic[] = [];
    const start = performance.now();
    const plan = phase.plan({
      ...context,
      plans: plansFor(phase, planned),
      sdk,
      report: (diagnostic) => void diagnostics.push(diagnostic),
    });
    planned.push({ name: phase.name, plan, diagnostics, milliseconds: performance.now() - start });
    if (phase.name === "macho-parser") adoptPlatform(subject, plan as Plans["macho-parser"]);
  }
  return planned;
}

/** By phase name. Any phase but the first two may have been removed. */
export type KnownPlans = Pick<Plans, "macho-parser" | "image-loader"> & Partial<Plans>;

export function byName(planned: readonly PhasePlan[]): KnownPlans {
  return Object.fromEntries(planned.map(({ name, plan }) => [name, plan])) as unknown as KnownPlans;
}

/** Just the plans that a phase says it needs, so that it cannot come to rely on another. */
export function plansFor({ needs }: Phase, planned: readonly PhasePlan[]): Plans {
  return byName(planned.filter(({ name }) => (needs as readonly string[]).includes(name))) as Plans;
}

export function diagnosticsOf(planned: readonly PhasePlan[]): Diagnostic[] {
  return planned.flatMap(({ diagnostics }) => diagnostics);
}

/** Whether the loader would stop at this finding, before it runs any code. */
export function halts({ severity, deferred }: Diagnostic): boolean {
  return severity === "error" && !deferred;
}
