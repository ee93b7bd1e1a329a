import { compose, type LaunchOptions, type Report } from "@premain/composer";
import type { Guest, GuestTask, SystemLibrary } from "@premain/phase/guest";
import { fixturePath } from "../../../fixtures/harness.ts";

/** Runs a task in a fixture's process, after its initializers and before `main`. */
export function inProcess(
  fixture: string,
  task: (guest: Guest) => GuestTask,
  libraries: readonly SystemLibrary[] = [],
  options: LaunchOptions = {},
): Promise<Report> {
  const pipeline = libraries.reduce((wired, library) => wired.addLibrary(library), compose());
  return pipeline
    .insertAfter("initializers", {
      name: "test",
      needs: [],
      plan: () => undefined,
      apply: (_, { guest, batch }) => (batch.kind === "launch" ? task(guest) : undefined),
    })
    .run(fixturePath(fixture), { pipeline: "dyld2", seed: 1, ...options });
}
