// Tests that a phase keeps the promises that closures, `check` and `dlopen` rely on.
import { isDeepStrictEqual } from "node:util";
import { deserialize, serialize } from "node:v8";
import type { Diagnostic, Files, Phase, PlanContext, Plans } from "@premain/phase";
import type { GuestTask } from "@premain/phase/guest";
import { digest } from "../closure/digest.ts";
import type { LaunchOptions } from "../options.ts";
import type { Pipeline } from "../pipeline.ts";
import { watchingAmbient } from "./ambient.ts";

export interface Violation {
  readonly rule: "pure" | "serializable" | "slide-independent";
  readonly message: string;
}

type Violate = (rule: Violation["rule"], message: string) => void;

/**
 * Checks a target and launches it at two slides, watching one phase of the pipeline. Gives what the phase
 * did wrong, so a test expects `[]`. Use a target that exercises the phase, with a `dlopen` if you can.
 */
export async function testConformance<Names extends string>(
  pipeline: Pipeline<Names>,
  name: Names,
  target: string,
  options: LaunchOptions = {},
): Promise<Violation[]> {
  const violations = new Map<string, Violation>();
  const violate: Violate = (rule, message) => void violations.set(message, { rule, message });
  const launchPlans: unknown[] = [];
  const watched = (pipeline as Pipeline<string>).wrap<string>(name, (inner) => ({
    plan(context) {
      const plan = planWatched(inner, context, violate);
      if (context.batch.kind === "launch" && context.options.purpose === "launch")
        launchPlans.push(copyOf(plan));
      return plan;
    },
    *apply(plan, context): GuestTask {
      // A closure hands over a copy, so nothing may hang on the plan's identity.
      const stored = copyOf(plan);
      const before = copyOf([stored, context.plans]);
      yield* inner.apply?.(stored, context) ?? [];
      if (!isDeepStrictEqual(before, copyOf([stored, context.plans])))
        violate("slide-independent", "apply changes a plan");
    },
  }));

  await watched.check(target, options);
  for (const seed of [1, 2]) {
    const settings = { ...options, seed, pipeline: "dyld2" } as const;
    const [plain, fromCopies] = [await pipeline.run(target, settings), await watched.run(target, settings)];
    if (plain.stdout !== fromCopies.stdout || plain.exitCode !== fromCopies.exitCode) {
      violate("serializable", "the program behaves differently when apply gets a stored copy of the plan");
    }
  }
  if (!isDeepStrictEqual(launchPlans[0], launchPlans[1]))
    violate("slide-independent", "launches at two slides get different plans");
  return [...violations.values()];
}

/** As a closure stores it. What cannot be stored is passed on as it is. */
function copyOf<T>(value: T): T {
  try {
    return deserialize(serialize(value));
  } catch {
    return value;
  }
}

function planWatched(phase: Phase, context: PlanContext<keyof Plans>, violate: Violate): unknown {
  const inputs = (): unknown => copyOf([context.plans, context.earlier, context.options]);
  const inputsBefore = inputs();
  const digests = new Map<Uint8Array, Buffer>();
  const planOnce = (files: Files): { plan: unknown; diagnostics: Diagnostic[] } => {
    const diagnostics: Diagnostic[] = [];
    return {
      plan: phase.plan({ ...context, files, report: (each) => void diagnostics.push(each) }),
      diagnostics,
    };
  };

  const first = planOnce({
    ...context.files,
    read(path) {
      const bytes = context.files.read(path);
      if (bytes && !digests.has(bytes)) digests.set(bytes, digest(bytes));
      return bytes;
    },
  });
  // Only the second call is watched, since the first may load modules.
  const { result: second, used } = watchingAmbient(context.files, planOnce);
  for (const source of used) violate("pure", `plan uses ${source}`);
  if (!isDeepStrictEqual(inputsBefore, inputs())) violate("pure", "plan changes its context");
  if ([...digests].some(([bytes, before]) => !digest(bytes).equals(before)))
    violate("pure", "plan writes to a file's bytes");

  const stored = copyOf(first);
  if (stored === first || !isDeepStrictEqual(stored, first))
    violate(
      "serializable",
      "the plan is not plain data: it holds a function, a symbol or an instance of a class",
    );
  else if (!isDeepStrictEqual(first, second)) violate("pure", "plan gives two results for one context");
  for (const diagnostic of first.diagnostics) context.report(diagnostic);
  return first.plan;
}
