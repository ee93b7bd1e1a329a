import type { Report } from "@premain/phase";

/** A closure, as `closure build` and `closure show` describe it. */
export interface ClosureSummary
  extends Pick<Report, "schemaVersion" | "images" | "initializers" | "diagnostics"> {
  /** `passes` when a valid closure is stored. */
  readonly outcome: "passes" | "fails";
  readonly closure: {
    /** Whether a launch with these options would use it. */
    readonly used: boolean;
    readonly reason?: string;
    readonly file: string;
    readonly bytes?: number;
    /** The phases whose plans it holds. */
    readonly phases: readonly string[];
    /** The files that must stay as they are, and the paths that must stay empty. */
    readonly reads: readonly string[];
    readonly mustBeMissing: readonly string[];
  };
}
