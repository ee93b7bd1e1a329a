import type { Phase, Span } from "@premain/phase";
import {
  exitHandlers,
  type Guest,
  type GuestTask,
  guestProcess,
  int,
  loader,
  ProcessEnd,
  ptr,
  unmodelled,
} from "@premain/phase/guest";
import type { PipelineName } from "../options.ts";
import { type BatchContext, byName, type PhasePlan, plansFor } from "../planning.ts";
import type { Subject } from "../subject.ts";
import type { Wiring } from "../wiring.ts";

/** A batch that has been planned. */
export interface Launch {
  readonly subject: Subject;
  readonly wiring: Wiring;
  readonly pipeline: PipelineName;
  readonly context: BatchContext;
  readonly planned: readonly PhasePlan[];
}

export function* applyPhases(
  guest: Guest,
  { context, planned, pipeline, subject }: Launch,
  phases: readonly Phase[],
): GuestTask {
  function* apply(phase: Phase): GuestTask {
    const plan = planned.find(({ name }) => name === phase.name)?.plan;
    const task = phase.apply?.(plan, {
      ...context,
      plans: plansFor(phase, planned),
      guest,
      pipeline,
      openFile: subject.device.openFile,
    });
    if (task instanceof Promise)
      throw new TypeError(
        `The apply of "${phase.name}" is async. Make it a generator, and wait with yield* guest.await(…)`,
      );
    if (task && Symbol.iterator in Object(task)) yield* task;
  }
  for (const phase of phases) yield* guest.span({ kind: "phase", name: phase.name }, apply(phase));
}

/** The main thread's whole life: exec, the hand-over to the loader, the phases, `main` and `exit`. */
export function* launchProcess(guest: Guest, launch: Launch, stopAtMain: boolean): GuestTask {
  const { phases } = launch.wiring;
  const { dylinker, entry } = byName(launch.planned)["macho-parser"];
  const inKernel = phases.findIndex(({ name }) => name === "macho-parser") + 1;
  yield* applyPhases(guest, launch, phases.slice(0, inKernel));

  const steps: Span[] = [
    { kind: "step", name: "__dyld_start", detail: dylinker },
    { kind: "step", name: "dyldbootstrap::start" },
    { kind: "step", name: "dyld::_main" },
    ...(launch.pipeline === "dyld3" ? [{ kind: "step", name: "dyld::launchWithClosure" } as const] : []),
  ];
  yield* steps.reduceRight(
    (inner, step) => guest.span(step, inner),
    applyPhases(guest, launch, phases.slice(inKernel)),
  );

  if (stopAtMain) throw new ProcessEnd({ outcome: "reached-main" });
  if (entry?.kind !== "main") unmodelled("a program that starts from LC_UNIXTHREAD");
  const { address, name } = loader(guest).image(0);
  const { args, argv, envp, apple } = guestProcess(guest);
  const main = guest.call(address + entry.offset, [int, ptr, ptr, ptr], int, args.length, argv, envp, apple);
  const status = yield* guest.span({ kind: "main", name: "main", image: name }, main);
  yield* guest.span(
    { kind: "step", name: "exit", detail: `status ${status}` },
    exitHandlers(guest).exit(status),
  );
}
