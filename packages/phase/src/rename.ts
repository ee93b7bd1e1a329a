import type { InitializerReport, Report } from "./report.ts";

/** Gives a better name for each function that a text mentions. */
export type Rename = (text: string) => string;

/** The report, with `rename` applied wherever the name of a function can stand. */
export function renameFunctions<
  Document extends Pick<Report, "initializers" | "diagnostics"> &
    Partial<Pick<Report, "programs" | "swizzles" | "stop">>,
>(report: Document, rename: Rename): Document {
  const initializers = (list: readonly InitializerReport[]): InitializerReport[] =>
    list.map((each) => ({
      ...each,
      name: rename(each.name),
      ...(each.stoppedBy && { stoppedBy: rename(each.stoppedBy) }),
    }));
  const { programs, swizzles, stop } = report;
  return {
    ...report,
    initializers: initializers(report.initializers),
    diagnostics: report.diagnostics.map((each) => ({
      ...each,
      message: rename(each.message),
      ...(each.cause && { cause: rename(each.cause) }),
    })),
    ...(programs && {
      programs: programs.map((each) => ({ ...each, initializers: initializers(each.initializers) })),
    }),
    ...(swizzles && {
      swizzles: swizzles.map((each) => ({ ...each, with: rename(each.with), by: rename(each.by) })),
    }),
    ...(stop && {
      stop: {
        message: rename(stop.message),
        threads: stop.threads.map((each) => ({ ...each, backtrace: each.backtrace.map(rename) })),
      },
    }),
  };
}
