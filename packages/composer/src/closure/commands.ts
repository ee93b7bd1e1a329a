import { statSync } from "node:fs";
import { InputError } from "@premain/phase";
import { describeImages, plannedInitializers } from "../describe-plans.ts";
import type { ClosureOptions } from "../options.ts";
import { byName, diagnosticsOf, halts, type PhasePlan } from "../planning.ts";
import { prepare, withTarget } from "../subject.ts";
import type { Wiring } from "../wiring.ts";
import { type Closure, type ClosureRequest, findClosure, planClosure } from "./closure.ts";
import { CacheUnusable, ClosureStore } from "./store.ts";
import type { ClosureSummary } from "./summary.ts";

export function buildClosure(
  wiring: Wiring,
  hostPath: string,
  options: ClosureOptions,
): Promise<ClosureSummary> {
  return withRequest(wiring, hostPath, options, (request) => {
    const { planned, closure } = planClosure(request);
    if (closure) reportingCacheErrors(() => request.store.write(request.path, closure));
    const reason = diagnosticsOf(planned).some(halts)
      ? "the launch would fail"
      : closure
        ? undefined
        : "the first phase has no cacheKey";
    return summarize(request, planned, closure, reason);
  });
}

export function showClosure(
  wiring: Wiring,
  hostPath: string,
  options: ClosureOptions,
): Promise<ClosureSummary> {
  return withRequest(wiring, hostPath, options, (request) => {
    const { closure, reason } = findClosure(request);
    return summarize(request, closure?.plans ?? [], closure, reason);
  });
}

/** Deletes every stored closure, and says how many there were. */
export function clearClosures(cacheDir?: string): number {
  return reportingCacheErrors(() => new ClosureStore(cacheDir).clear());
}

function reportingCacheErrors<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof CacheUnusable ? new InputError(error.message) : error;
  }
}

function withRequest<T>(
  wiring: Wiring,
  hostPath: string,
  options: ClosureOptions,
  use: (request: ClosureRequest) => T,
): Promise<T> {
  return withTarget(hostPath, async (target) => {
    const subject = await prepare(wiring, target, target.main, options);
    const store = new ClosureStore(options.cacheDir);
    return use({ subject, phases: wiring.phases, store, path: store.pathFor(hostPath) });
  });
}

function summarize(
  { subject, path }: ClosureRequest,
  planned: readonly PhasePlan[],
  closure: Closure | undefined,
  reason: string | undefined,
): ClosureSummary {
  const plans = byName(planned);
  const hasImages = planned.some(({ name }) => name === "image-loader");
  const observed = (question: string, found: boolean): string[] =>
    (closure?.observations ?? [])
      .filter((each) => each.question === question && (each.answer !== "") === found)
      .map((each) => each.path);
  return {
    schemaVersion: 1,
    outcome: reason === undefined ? "passes" : "fails",
    images: hasImages ? describeImages(subject, [plans]) : [],
    initializers: hasImages ? plannedInitializers(plans) : [],
    diagnostics: diagnosticsOf(planned),
    closure: {
      used: reason === undefined,
      reason,
      file: path,
      bytes: closure && statSync(path, { throwIfNoEntry: false })?.size,
      phases: closure?.plans.map(({ name }) => name) ?? [],
      reads: observed("read", true),
      mustBeMissing: observed("stat", false),
    },
  };
}
