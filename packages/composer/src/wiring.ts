import { InputError, type Phase } from "@premain/phase";
import type { SystemLibrary } from "@premain/phase/guest";

export interface Wiring {
  readonly phases: readonly Phase[];
  readonly libraries: readonly SystemLibrary[];
}

/** The composer reads these plans itself, to start a process and to describe it. */
const REQUIRED = ["macho-parser", "image-loader"];

/** Refuses a wiring that could not work, before anything runs. */
export function validateWiring({ phases, libraries }: Wiring): Wiring {
  const seen = new Set<string>();
  for (const phase of phases) {
    if (typeof phase?.name !== "string" || typeof phase.plan !== "function" || !Array.isArray(phase.needs)) {
      throw new InputError(
        `The phase after "${[...seen].at(-1) ?? "the start"}" must have a name, a needs array and a plan function`,
      );
    }
    if (seen.has(phase.name))
      throw new InputError(`Two phases are named "${phase.name}". Use replace or wrap to change one`);
    const missing = phase.needs.find((name) => !seen.has(name));
    if (missing) {
      const problem = phases.some((other) => other?.name === missing)
        ? "must come before it"
        : "is not in the pipeline";
      throw new InputError(`The phase "${phase.name}" needs "${missing}", which ${problem}`);
    }
    seen.add(phase.name);
  }
  const absent = REQUIRED.find((name) => !seen.has(name));
  if (absent) throw new InputError(`A pipeline cannot do without a phase named "${absent}"`);

  for (const library of libraries) {
    if (
      typeof library?.name !== "string" ||
      typeof library.load !== "function" ||
      !Array.isArray(library.installNames)
    ) {
      throw new InputError("A system library must have a name, an installNames array and a load function");
    }
    const missing = library.dependencies?.find((name) => !libraries.some((other) => other?.name === name));
    if (missing)
      throw new InputError(
        `The system library "${library.name}" depends on "${missing}", which is not in the pipeline`,
      );
  }
  return { phases, libraries };
}
