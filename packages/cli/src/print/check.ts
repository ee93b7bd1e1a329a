import type { Diagnostic, ProgramReport, Report } from "@premain/phase";
import { count, type Paint, printable } from "../terminal.ts";
import { diagnosticLines } from "./diagnostics.ts";

/** More findings of one kind in one image than this are counted, and left to `--json`. */
const MOST_OF_A_KIND = 20;

/** The verdict, what was judged, the findings, and what will run before `main`. */
export function checkLines(
  target: string,
  { outcome, diagnostics, programs = [] }: Report,
  paint: Paint,
): string[] {
  const tally = (["error", "warning", "note"] as const).flatMap((severity) => {
    const found = diagnostics.filter((each) => each.severity === severity).length;
    return found > 0 ? [count(found, severity)] : [];
  });
  const verdict = outcome === "passes" ? paint("green", "passes") : paint("red", "will not launch");
  const byName = new Map(programs.toReversed().map((program) => [program.name, program]));
  return [
    `${paint("bold", printable(target))} ${verdict}${tally.length > 0 ? `: ${tally.join(", ")}` : ""}`,
    ...programs.map(({ name, arch, os, outcome }) =>
      paint("dim", printable(`  - ${name}, ${arch}, ${os}: ${outcome}`)),
    ),
    ...findingLines(diagnostics, programs.length > 1, paint),
    ...programs
      .filter((program) => byName.get(program.name) === program)
      .flatMap((program) => initializerLines(program, paint)),
  ];
}

function findingLines(diagnostics: readonly Diagnostic[], saysWhere: boolean, paint: Paint): string[] {
  const seen = new Map<string, number>();
  const lines = diagnostics.flatMap((finding) => {
    const kind = printable(`${finding.code} in ${finding.image ?? finding.program}`);
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    if ((seen.get(kind) ?? 0) > MOST_OF_A_KIND) return [];
    const where =
      saysWhere && finding.program
        ? [
            `  ${paint("bold", "In:")} ${printable(`${finding.program} (${finding.archs?.join(", ") ?? "unread"})`)}`,
          ]
        : [];
    return ["", ...diagnosticLines(finding, paint), ...where];
  });
  const cut = [...seen].filter(([, total]) => total > MOST_OF_A_KIND);
  return [
    ...lines,
    ...cut.flatMap(([kind, total]) => [
      "",
      `And ${total - MOST_OF_A_KIND} more of ${kind}. --json lists them all.`,
    ]),
  ];
}

function initializerLines({ name, initializers }: ProgramReport, paint: Paint): string[] {
  if (initializers.length === 0)
    return ["", `No +load or constructor runs before main in ${printable(name)}.`];
  const width = String(initializers.length).length;
  return [
    "",
    paint("bold", `Before main in ${printable(name)}, in this order:`),
    ...initializers.map(
      (each, index) =>
        `  ${String(index + 1).padStart(width)}. ${printable(each.name)}  ${paint("dim", printable(each.image))}`,
    ),
  ];
}
