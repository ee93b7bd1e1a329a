import type { LaunchEvent, Report } from "@premain/phase";
import type { LaunchFlags } from "../options.ts";
import { optionsFor, pipelineFor } from "../pipeline.ts";
import { appLines } from "../print/app.ts";
import { diagnosticLines, explanationLines, messageLines } from "../print/diagnostics.ts";
import { narrator } from "../print/narration.ts";
import { count, type Paint, printable, printJson, readInput, stderr, stdout } from "../terminal.ts";

export interface RunFlags extends LaunchFlags {
  readonly narrate?: boolean;
}

export async function run(target: string, args: readonly string[], flags: RunFlags): Promise<number> {
  const narrate = flags.narrate ? narrator(stderr) : undefined;
  let mainImage: string | undefined;
  const onEvent = (event: LaunchEvent): void => {
    if (event.type === "begin" && event.span.kind === "main") mainImage = event.span.image;
    if (event.type !== "output") narrate?.(event);
    else if (!flags.json) (event.stream === "stdout" ? stdout : stderr).write(event.bytes);
  };
  const pipeline = await pipelineFor(flags);
  const report = await pipeline.run(target, {
    ...optionsFor(flags),
    args,
    stdin: readInput,
    captureOutput: flags.json === true,
    onEvent,
  });
  if (flags.json) {
    printJson(report);
  } else {
    if (report.lifecycle) stdout.lines(appLines(report, stdout.painter()));
    // A report leaves out the empty program that a library is loaded into.
    const isLibrary = mainImage !== undefined && !report.images.some(({ name }) => name === mainImage);
    if (isLibrary && report.exitCode === 0) {
      const ran = count(report.initializers.length, "initializer");
      stderr.lines([
        `premain: ${printable(report.images[0].name)} loaded into an empty program, and ran ${ran}`,
      ]);
    }
    if (report.exitCode !== 0 || report.lifecycle || flags.narrate)
      stderr.lines(closingLines(report, flags, stderr.painter()));
  }
  return report.exitCode ?? 0;
}

/** premain's own words. A program that exits by itself has said what it has to, so little is added. */
function closingLines(
  { diagnostics, stop, outcome, seed, instructions }: Report,
  flags: RunFlags,
  paint: Paint,
): string[] {
  const label = paint("bold", "premain:");
  const shown = diagnostics.filter(
    ({ severity, code }) =>
      flags.narrate || code === "sandbox" || (outcome !== "exited" && severity !== "note"),
  );
  const stopping = shown.filter(({ message }) => message === stop?.message);
  const others = shown
    .filter((finding) => !stopping.includes(finding))
    .flatMap((finding) => diagnosticLines(finding, paint));
  const notes = diagnostics.length - shown.length;
  const hidden =
    notes > 0 && outcome !== "exited"
      ? [paint("dim", `${count(notes, "note")} on what premain assumed: see --narrate or --json`)]
      : [];
  const explanation = stopping.flatMap((finding) => explanationLines(finding, paint));
  if (!stop)
    return [...others, ...hidden, ...(flags.narrate ? [`${label} ${outcome}, with seed ${seed}`] : [])];
  // The loader has already printed why it halted.
  if (instructions === undefined)
    return [
      ...(outcome === "aborted" && stopping[0]?.code !== "bad-signature"
        ? []
        : [`${label} ${messageLines(stop.message).join("\n")}`]),
      ...explanation,
      ...others,
    ];

  const stacks = stop.threads.flatMap(({ name, waitsIn, backtrace }) => [
    ...(stop.threads.length > 1 || name !== "main"
      ? [`  thread ${printable(`"${name}"${waitsIn ? ` waits in ${waitsIn}` : ""}`)}`]
      : []),
    ...backtrace.map((frame) => paint("dim", `    at ${printable(frame)}`)),
  ]);
  return [
    `${label} ${messageLines(stop.message.replace(/^premain has /, "")).join("\n")}`,
    ...stacks,
    ...explanation,
    ...others,
    ...hidden,
    paint("dim", `Replay this launch with --seed ${seed}`),
  ];
}
