// The types that the published JSON Schema is generated from.
import type { ClosureSummary } from "@premain/composer";
import type { Diagnostic, ImageReport, Report } from "@premain/phase";
import type { ProfileReport } from "@premain/profiler";
import type { BudgetReport, DiffReport } from "@premain/profiler/compare";

/** What `profile --json` prints, and `diff` reads back. */
export interface ProfileDocument extends ProfileReport {
  readonly budget?: BudgetReport;
}

/** What `closure clear --json` prints. */
export interface ClearDocument
  extends Pick<Report, "schemaVersion" | "outcome" | "images" | "initializers" | "diagnostics"> {
  readonly deleted: number;
}

/** A slice, or a member of an archive. Each view adds fields of its own. */
export interface InspectedImage extends Pick<ImageReport, "name" | "path" | "system"> {
  readonly arch: string;
  readonly fileType: string;
  readonly fixups: { readonly rebases: number; readonly binds: number; readonly [detail: string]: unknown };
  readonly objc: {
    readonly classes: number;
    readonly categories: number;
    readonly selectors: number;
    readonly [detail: string]: unknown;
  };
  readonly [view: string]: unknown;
}

/** What `inspect --json` prints. */
export interface InspectDocument extends Pick<Report, "schemaVersion" | "initializers"> {
  readonly images: readonly InspectedImage[];
  readonly diagnostics: readonly Diagnostic[];
}

/** What premain prints with `--json`. `run` and `check` print a Report. A later release may add fields. */
export type Document =
  Report | ProfileDocument | DiffReport | ClosureSummary | ClearDocument | InspectDocument;
