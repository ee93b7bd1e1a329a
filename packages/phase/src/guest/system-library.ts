import type { Address } from "./c-types.ts";
import type { Guest, GuestTask } from "./guest.ts";
import type { Exports } from "./host-function.ts";
import type { ClassModel } from "./objc.ts";

/** A model of one or more of the system's libraries. It stands where the dyld shared cache stands. */
export interface SystemLibrary {
  readonly name: string;
  /** Linking or opening any of these brings in the model. The first is the one that it reports. */
  readonly installNames: readonly string[];
  /** Names of the models that this one builds on. They are attached and initialized before it. */
  readonly dependencies?: readonly string[];
  /** Called only when a guest needs the library, so use a dynamic `import` for a large model. */
  load(): LibraryModel | Promise<LibraryModel>;
}

export interface LibraryModel {
  /**
   * A table for each header. Apple moves symbols between its libraries, so all loaded models share one
   * namespace, in which a later model's symbol replaces an earlier one's.
   */
  readonly exports?: readonly Exports[];
  /** Objective-C classes and categories, which libobjc builds in guest memory when they are first needed. */
  readonly classes?: readonly ClassModel[];
  /** Asked for a C name that no table has. `library` is the install name that a bind expects it in; a probe such as `dlsym` has none. */
  fallback?(guest: Guest, name: string, library?: string): Address | undefined;
  /** Called before anything binds to the library. Provide services here. */
  attach?(guest: Guest): void;
  /** The library's initializer, run at its place in the bottom-up order. */
  initialize?(guest: Guest): GuestTask;
}
