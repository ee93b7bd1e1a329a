import { statSync } from "node:fs";
import type { Phase, PlanOptions } from "@premain/phase";
import manifest from "../../package.json" with { type: "json" };
import { type BatchContext, byName, diagnosticsOf, halts, type PhasePlan, planPhases } from "../planning.ts";
import { adoptPlatform, type Subject } from "../subject.ts";
import { firstChange, type Observation, recordFiles, withStamps } from "./observations.ts";
import { CacheUnusable, type ClosureStore } from "./store.ts";

export interface Closure {
  /** All that the plans depend on besides files, each under the words that report a change in it. */
  readonly identity: Readonly<Record<string, string | undefined>>;
  readonly observations: readonly Observation[];
  readonly plans: readonly PhasePlan[];
}

export interface ClosureRequest {
  readonly subject: Subject;
  readonly phases: readonly Phase[];
  readonly store: ClosureStore;
  /** The closure's file. */
  readonly path: string;
}

export function launchContext(subject: Subject, lazyBinding: boolean): BatchContext {
  const options: PlanOptions = { ...subject.options, purpose: "launch", lazyBinding };
  return { options, files: subject.device.files, batch: { kind: "launch" }, earlier: [] };
}

/** The phases before the first that has no cache key. */
function storable(phases: readonly Phase[]): readonly Phase[] {
  const end = phases.findIndex(({ cacheKey }) => cacheKey === undefined);
  return end < 0 ? phases : phases.slice(0, end);
}

function identityOf({ subject, phases }: ClosureRequest): Closure["identity"] {
  const { environment, modelled, ...options } = subject.options;
  // Builds from one checkout share a version number, so the code's own file stands for the build.
  const build = statSync(new URL(import.meta.url), { throwIfNoEntry: false });
  return Object.fromEntries([
    ["premain's version", `${manifest.version} ${build?.size} ${build?.mtimeMs}`],
    ["the set of system models", modelled.join(" ")],
    ["the list of phases", phases.map(({ name }) => name).join(" ")],
    // The planner's text tells apart two phases that happen to have one name and one key.
    ...phases.map(({ name, cacheKey, plan }) => [`the ${name} phase`, `${cacheKey} ${plan}`]),
    ...Object.entries(environment),
    ...Object.entries(options).map(([name, value]) => [`the ${name} option`, JSON.stringify(value)]),
  ]);
}

/** The stored closure if there is one, and the reason why a launch cannot use it, if there is one. */
export function findClosure(request: ClosureRequest): { closure?: Closure; reason?: string } {
  const { subject, store, path } = request;
  let closure: Closure | undefined;
  try {
    closure = store.read(path) as Closure | undefined;
  } catch (error) {
    if (error instanceof CacheUnusable) return { reason: error.message };
    throw error;
  }
  if (!closure) return { reason: "no closure was stored" };
  const { identity } = closure;
  const current = identityOf(request);
  const changed = Object.keys({ ...current, ...identity }).find((key) => current[key] !== identity?.[key]);
  if (changed === "premain's version") return { reason: `${changed} changed` };
  if (changed) return { closure, reason: `${changed} changed` };
  const exec = byName(closure.plans)["macho-parser"];
  if (exec) adoptPlatform(subject, exec);
  return { closure, reason: firstChange(subject.device, closure.observations) };
}

/** Plans every phase, and makes a closure of those that can be stored. A launch that would halt gets none. */
export function planClosure(request: ClosureRequest): { planned: PhasePlan[]; closure?: Closure } {
  const { subject, phases } = request;
  const context = launchContext(subject, false);
  const { files, observations } = recordFiles(subject.device);
  const stored = planPhases(subject, storable(phases), { ...context, files });
  const planned = planPhases(subject, phases, context, stored);
  if (stored.length === 0 || diagnosticsOf(stored).some(halts)) return { planned };
  const plans = stored.map(({ name, plan, diagnostics }) => ({ name, plan, diagnostics }));
  return { planned, closure: { identity: identityOf(request), observations: observations(), plans } };
}

/** dyld3's planning: the stored closure if it is valid, and otherwise a new one, stored for the next launch. */
export function planThroughClosure(request: ClosureRequest): {
  planned: PhasePlan[];
  used: boolean;
  reason?: string;
} {
  const { subject, phases, store, path } = request;
  const save = (closure: Closure): string | undefined => {
    try {
      store.write(path, closure);
      return undefined;
    } catch (error) {
      if (error instanceof CacheUnusable) return error.message;
      throw error;
    }
  };

  const { closure, reason } = findClosure(request);
  const afresh = phases.at(storable(phases).length);
  const partly =
    afresh && `the ${afresh.name} phase has no cacheKey, so it and the phases after it were planned afresh`;
  if (closure && reason === undefined) {
    const observations = withStamps(subject.device, closure.observations);
    if (observations) save({ ...closure, observations });
    else store.touch(path);
    return {
      planned: planPhases(subject, phases, launchContext(subject, false), closure.plans),
      used: true,
      reason: partly,
    };
  }
  const fresh = planClosure(request);
  const failure = fresh.closure && save(fresh.closure);
  return {
    planned: fresh.planned,
    used: false,
    reason: [...new Set([reason, failure, partly])].filter(Boolean).join("; "),
  };
}
