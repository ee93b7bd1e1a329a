import { isInputError, type Report } from "@premain/phase";
import { refuseOverwriting, writeWhole } from "../files.ts";
import type { DeviceFlags } from "../options.ts";
import { optionsFor, pipelineFor } from "../pipeline.ts";
import { annotations } from "../print/annotations.ts";
import { checkLines } from "../print/check.ts";
import { sarif } from "../print/sarif.ts";
import { printable, printJson, stderr, stdout } from "../terminal.ts";

export interface CheckFlags extends DeviceFlags {
  readonly sarif?: string;
  readonly annotations?: boolean;
}

export interface Checked {
  readonly target: string;
  readonly report: Report;
}

const STATUS_UNREADABLE = 2;

export async function check(targets: readonly string[], flags: CheckFlags): Promise<number> {
  refuseOverwriting([...targets, flags.config], [flags.sarif]);
  const pipeline = await pipelineFor(flags);
  const checked: Checked[] = [];
  let status = 0;
  for (const target of targets) {
    try {
      const report = await stderr.showingProgress(`Checking ${target}`, () =>
        pipeline.check(target, optionsFor(flags)),
      );
      if (!flags.json)
        stdout.lines([...(checked.length > 0 ? [""] : []), ...checkLines(target, report, stdout.painter())]);
      checked.push({ target, report });
      if (report.outcome === "fails") status ||= 1;
    } catch (error) {
      // One unreadable target among several does not hide what is wrong with the others.
      if (!isInputError(error) || targets.length === 1) throw error;
      stderr.lines([`premain: ${printable(error.message)}`]);
      const diagnostics = [{ code: "malformed", severity: "error", message: error.message } as const];
      checked.push({
        target,
        report: { schemaVersion: 1, outcome: "fails", images: [], initializers: [], diagnostics },
      });
      status = STATUS_UNREADABLE;
    }
  }
  if (flags.json) printJson(checked.length === 1 ? checked[0].report : combine(checked));
  // Runners read workflow commands from either stream, and stdout may be taken by the JSON.
  if (flags.annotations) (flags.json ? stderr : stdout).lines(annotations(checked));
  if (flags.sarif !== undefined) writeWhole(flags.sarif, `${JSON.stringify(sarif(checked), undefined, 2)}\n`);
  return status;
}

function combine(checked: readonly Checked[]): Report {
  return {
    schemaVersion: 1,
    outcome: checked.some(({ report }) => report.outcome === "fails") ? "fails" : "passes",
    images: checked.flatMap(({ report }) => report.images),
    initializers: checked.flatMap(({ report }) => report.initializers),
    diagnostics: checked.flatMap(({ target, report }) =>
      report.diagnostics.map((each) => ({ target, ...each })),
    ),
    programs: checked.flatMap(
      ({ target, report }) => report.programs?.map((each) => ({ target, ...each })) ?? [],
    ),
  };
}
