import { type DiffReport, outlineDiff } from "@premain/profiler/compare";
import type { Paint } from "../terminal.ts";
import { budgetLines, summaryLines, tableLines } from "./profile-layout.ts";

const MOST_ROWS = 10;

export function diffLines(report: DiffReport, details: boolean, paint: Paint): string[] {
  const { sentences, tables } = outlineDiff(report);
  const isCut = !details && tables.some(({ rows }) => rows.length > MOST_ROWS);
  return [
    ...summaryLines(sentences, paint),
    ...tables.flatMap((table) => tableLines(table, paint, details ? undefined : MOST_ROWS)),
    ...(isCut ? ["", paint("dim", "--details lists everything.")] : []),
    ...budgetLines(report.budget, paint),
  ];
}
