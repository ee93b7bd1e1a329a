import { count } from "@premain/phase";
import { refuseOverwriting, writeWhole } from "../files.ts";
import { profileLines } from "../print/profile.ts";
import { detailLines } from "../print/profile-details.ts";
import { budgetLines } from "../print/profile-layout.ts";
import { printJson, stderr, stdout } from "../terminal.ts";
import { type ProfilingFlags, profiler, readBudget, statusOf } from "./profile-inputs.ts";

export interface ProfileFlags extends ProfilingFlags {
  readonly html?: string;
  readonly trace?: string;
  readonly orderFile?: string;
}

export async function profile(target: string, flags: ProfileFlags): Promise<number> {
  refuseOverwriting(
    [target, flags.budget, flags.config, ...(flags.dsym ?? [])],
    [flags.html, flags.trace, flags.orderFile],
  );
  const limits = await readBudget(flags);
  const { report, trace, orderFile } = await (await profiler(flags))(target);
  const budget = limits && (await import("@premain/profiler/compare")).checkBudget(limits, report);

  if (flags.html !== undefined)
    writeWhole(flags.html, (await import("@premain/profiler/html")).htmlPage(report, budget));
  if (flags.trace !== undefined) writeWhole(flags.trace, trace());
  if (flags.orderFile !== undefined) {
    const { text, unnamed } = orderFile();
    writeWhole(flags.orderFile, text);
    if (unnamed > 0)
      stderr.lines([
        `premain: the order file leaves out ${count(unnamed, "function")} with no symbol. Give --dsym, or an unstripped build.`,
      ]);
  }

  const paint = stdout.painter();
  if (flags.json) printJson({ ...report, budget });
  else
    stdout.lines([
      ...(flags.details ? detailLines : profileLines)(report, paint),
      ...budgetLines(budget, paint),
    ]);
  return statusOf(report.diagnostics, budget);
}
