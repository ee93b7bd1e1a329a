import type { Diagnostic } from "./diagnostic.ts";
import type { Files, MappedFile } from "./files.ts";
import type { ImageFixups } from "./fixup-plan.ts";
import type { Guest, GuestTask } from "./guest/guest.ts";
import type { ImageFile, PlannedImage, Plans } from "./plans.ts";
import type { Version } from "./version.ts";

/** Everything but files that planning depends on. A closure is rebuilt when any of it changes. */
export interface PlanOptions {
  /** `check` wants every finding, and may spend time on ones that a launch would not look for. */
  readonly purpose: "launch" | "check";
  readonly executable: string;
  /** The `.app` or `.appex` that holds the executable. */
  readonly bundle?: string;
  /** The target, when it is a library. The executable is then an empty host program that links it. */
  readonly library?: string;
  readonly arch?: string;
  readonly os?: Version;
  /** The oldest OS that the bundle's Info.plist lets it be installed on. */
  readonly minimumOS?: Version;
  /** A folder of `.tbd` stubs that say what the system exports. */
  readonly sdk?: string;
  /** The guest's `DYLD_*` variables, less the ones that only print. */
  readonly environment: Readonly<Record<string, string>>;
  /** Whether lazy symbols wait for their first call, as in dyld2. */
  readonly lazyBinding: boolean;
  /** Install names of the system libraries that have a model. */
  readonly modelled: readonly string[];
}

/** The images that phases work on together: those of the launch, or those that one `dlopen` brings. */
export type Batch =
  | { readonly kind: "launch" }
  | {
      readonly kind: "dlopen";
      readonly path: string;
      /** The image that called `dlopen`. */
      readonly caller: number;
      /** Images that `dlclose` has unmapped. They keep their indices. */
      readonly unloaded: readonly number[];
      /** Images opened with `RTLD_LOCAL`, which a flat lookup skips. */
      readonly hidden: readonly number[];
    };

export type SdkClient = Pick<ImageFile, "arch" | "platform">;

/** What an SDK's text stubs say of the system. It reads them through the context's `files`. */
export interface Sdk {
  /** Whether the SDK has a stub for this install name. */
  has(library: string): boolean;
  /** Whether the library, or one that it re-exports, exports the symbol. `undefined` when the SDK cannot tell. */
  exports(library: string, symbol: string, client: SdkClient): boolean | undefined;
}

export interface PhaseContext<Needs extends keyof Plans = never> {
  readonly options: PlanOptions;
  readonly files: Files;
  readonly batch: Batch;
  /** This batch's plans from the phases named in `needs`. */
  readonly plans: Pick<Plans, Needs>;
  /** The plans of earlier batches, the launch first. */
  readonly earlier: readonly Plans[];
}

export interface PlanContext<Needs extends keyof Plans = never> extends PhaseContext<Needs> {
  /** Present when the user gave one. Without it, the system is taken to export whatever is asked of it. */
  readonly sdk?: Sdk;
  report(diagnostic: Diagnostic): void;
}

export interface ApplyContext<Needs extends keyof Plans = never> extends PhaseContext<Needs> {
  readonly guest: Guest;
  openFile(path: string): MappedFile;
  /** For naming steps as that loader does. What a phase computes must not depend on it. */
  readonly pipeline: "dyld2" | "dyld3";
}

/** One step of a launch. It runs for the launch and again for each `dlopen`; `check` only plans. */
export interface Phase<
  Plan = unknown,
  Needs extends keyof Plans = keyof Plans,
  Name extends string = string,
> {
  readonly name: Name;
  /** The phases whose plans this one reads. They must come before it. */
  readonly needs: readonly Needs[];
  /**
   * Stands for the planner's code and settings in a closure: change it whenever `plan` could give
   * another result. Without one, this phase and those after it are planned afresh at each launch.
   */
  readonly cacheKey?: string;
  /**
   * Pure: reads only the context, runs no guest code, and returns data that `structuredClone` keeps.
   * It also runs after earlier phases have reported errors, so that `check` finds everything in one go.
   */
  plan(context: PlanContext<Needs>): Plan;
  /** Carries the plan out, without changing it. A generator can call guest code. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a plain function without a `return` must fit too.
  apply?(plan: Plan, context: ApplyContext<Needs>): GuestTask | void;
}

/** Infers a phase's types from its parts. */
export function definePhase<Plan, const Name extends string, const Needs extends keyof Plans = never>(
  phase: Phase<Plan, Needs, Name>,
): Phase<Plan, Needs, Name> {
  return phase;
}

/** The bytes of an image's slice, or `undefined` for a system library. */
export function imageBytes(files: Files, { path, file }: PlannedImage): Uint8Array | undefined {
  return file && files.read(path)?.subarray(file.sliceOffset, file.sliceOffset + file.sliceSize);
}

/** Every image's fixups, from this batch and earlier ones, by image index. */
export function fixupsByImage({ plans, earlier }: PhaseContext<"fixup">): Map<number, ImageFixups> {
  const all = [...earlier, plans].flatMap(({ fixup }) => fixup.images);
  return new Map(all.map((fixups) => [fixups.image, fixups]));
}

/** Image names from the executable to this image, by who first asked for whom. */
export function loadChain(images: readonly PlannedImage[], index: number): string[] {
  const { name, loadedBy } = images[index];
  return loadedBy === undefined ? [name] : [...loadChain(images, loadedBy), name];
}

/** An image as dyld's messages name it: `<UUID> path`. */
export function describeImage({ file, path }: PlannedImage): string {
  return file ? `<${file.uuid ?? "no uuid"}> ${path}` : path;
}

/** The finding for an image with a table that a planner cannot read. */
export function malformedFinding({ name, path }: PlannedImage, problem: string): Diagnostic {
  return {
    code: "malformed",
    severity: "error",
    image: name,
    message: `${path}: ${problem}`,
    fix: `Rebuild ${name}.`,
  };
}
