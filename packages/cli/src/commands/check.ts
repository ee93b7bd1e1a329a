import type { DeviceFlags } from "../options.ts";
import { optionsFor, pipelineFor } from "../pipeline.ts";
import { diagnosticLines } from "../print/diagnostics.ts";
import { printJson, stdout } from "../terminal.ts";

export async function check([target]: readonly string[], flags: DeviceFlags): Promise<number> {
  const report = await (await pipelineFor(flags)).check(target, optionsFor(flags));
  if (flags.json) printJson(report);
  else
    stdout.lines([
      ...report.diagnostics.flatMap((each) => diagnosticLines(each, stdout.painter())),
      report.outcome,
    ]);
  return report.outcome === "passes" ? 0 : 1;
}
