// premain's own words as a run ends.
import { count, type Diagnostic, type Report, type StopReport } from "@premain/phase";
import { type Paint, printable } from "../terminal.ts";
import { diagnosticLines, explanationLines, messageLines } from "./diagnostics.ts";

/** A program that exits by itself has said what it has to, so little is added. */
function isWorthShowing({ severity, code }: Diagnostic, { outcome }: Report): boolean {
  return code === "sandbox" || (outcome !== "exited" && severity !== "note");
}

function stackLines({ threads }: StopReport, paint: Paint): string[] {
  return threads.flatMap(({ name, waitsIn, backtrace }) => {
    const frames = backtrace.map((frame) => paint("dim", `    at ${printable(frame)}`));
    if (threads.length === 1 && name === "main") return frames;
    const heading = `  thread "${name}"${waitsIn ? ` waits in ${waitsIn}` : ""}`;
    return [printable(heading), ...frames];
  });
}

function hiddenNoteLines(hidden: number, { outcome }: Report, paint: Paint): string[] {
  if (hidden === 0 || outcome === "exited") return [];
  return [paint("dim", `${count(hidden, "note")} on what premain assumed: see --narrate or --json`)];
}

/** Why the launch stopped and where, and then the other findings. With `narrate`, none is left out. */
export function endingLines(report: Report, narrate: boolean, paint: Paint): string[] {
  const { diagnostics, stop, outcome, seed, instructions } = report;
  const announce = (message: string): string =>
    `${paint("bold", "premain:")} ${messageLines(message).join("\n")}`;
  const shown = diagnostics.filter((finding) => narrate || isWorthShowing(finding, report));
  const others = shown
    .filter(({ message }) => message !== stop?.message)
    .flatMap((finding) => diagnosticLines(finding, paint));
  const hidden = hiddenNoteLines(diagnostics.length - shown.length, report, paint);
  if (!stop) return [...others, ...hidden, ...(narrate ? [announce(`${outcome}, with seed ${seed}`)] : [])];

  const stopping = shown.filter(({ message }) => message === stop.message);
  const explanation = stopping.flatMap((finding) => explanationLines(finding, paint));
  const neverStarted = instructions === undefined;
  if (neverStarted) {
    // The loader prints why it halts. The kernel, which kills for a bad signature, does not.
    const loaderHasSaidWhy = outcome === "aborted" && stopping[0]?.code !== "bad-signature";
    return [...(loaderHasSaidWhy ? [] : [announce(stop.message)]), ...explanation, ...others];
  }
  return [
    announce(stop.message.replace(/^premain has /, "")),
    ...stackLines(stop, paint),
    ...explanation,
    ...others,
    ...hidden,
    paint("dim", `Replay this launch with --seed ${seed}`),
  ];
}
