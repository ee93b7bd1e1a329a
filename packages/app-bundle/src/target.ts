import type { Diagnostic } from "@premain/phase";
import type { Mount } from "@premain/vfs";

export type TargetKind = "mach-o" | "app" | "appex" | "ipa" | "xcarchive" | "framework" | "xcframework";

export interface Program {
  readonly name: string;
  /** The guest path of the Mach-O file. */
  readonly path: string;
  /** The `.app` or `.appex` that holds it. */
  readonly bundle?: string;
  readonly isLibrary: boolean;
  /** For a library in a bundle target: the otherwise empty app folder that has it under `Frameworks`. */
  readonly hostApp?: string;
  /** An xcframework's name for it, such as `ios-arm64`. */
  readonly variant?: string;
}

/** What the user named, as files on a device. */
export interface Target {
  readonly kind: TargetKind;
  readonly name: string;
  /** Read-only. A bundle lies at a fixed path, so that no count depends on where the host has it. */
  readonly mounts: readonly Mount[];
  /** It is a bare file, whose guest path is its real host path in POSIX form. */
  readonly neighbours: boolean;
  /** The one to run. */
  readonly main: Program;
  /**
   * {@link main}, then the extensions, watch apps, App Clips and helper apps inside it, or an xcframework's
   * other variants. They are looked for when this is first read.
   */
  readonly programs: readonly Program[];
  /** Why any embedded bundle is left out of {@link programs}. */
  readonly skipped: readonly Diagnostic[];
  close(): void;
}
