import { type ClosureSummary, clearClosures } from "@premain/composer";
import { count } from "@premain/phase";
import type { CacheFlags, DeviceFlags } from "../options.ts";
import { optionsFor, pipelineFor } from "../pipeline.ts";
import { diagnosticLines } from "../print/diagnostics.ts";
import { type Paint, printable, printJson, stderr, stdout } from "../terminal.ts";

export async function closure(
  action: "build" | "show",
  target: string,
  flags: DeviceFlags & CacheFlags,
): Promise<number> {
  const pipeline = await pipelineFor(flags);
  const options = optionsFor(flags);
  const summary =
    action === "build"
      ? await stderr.showingProgress(`Building a closure for ${target}`, () =>
          pipeline.buildClosure(target, options),
        )
      : await pipeline.showClosure(target, options);
  const paint = stdout.painter();
  if (flags.json) printJson(summary);
  else
    stdout.lines([
      ...summary.diagnostics.flatMap((each) => diagnosticLines(each, paint)),
      headline(action, summary),
      ...(action === "show" ? contents(summary, paint) : []),
    ]);
  return summary.outcome === "passes" ? 0 : 1;
}

export async function clear({ cacheDir, json }: CacheFlags & Pick<DeviceFlags, "json">): Promise<number> {
  const deleted = await clearClosures(cacheDir);
  if (json)
    printJson({
      schemaVersion: 1,
      outcome: "passes",
      images: [],
      initializers: [],
      diagnostics: [],
      deleted,
    });
  else stdout.lines([`Deleted ${count(deleted, "closure")}.`]);
  return 0;
}

function headline(action: "build" | "show", { closure, images }: ClosureSummary): string {
  if (!closure.used)
    return printable(
      `${action === "build" ? "No closure was stored" : "A launch would build a new closure"}: ${closure.reason}.`,
    );
  return printable(
    `${action === "build" ? "Stored a" : "A valid"} closure of ${count(images.length, "image")}, ${count(closure.bytes ?? 0, "byte")}, in ${closure.file}`,
  );
}

function contents({ closure, images, initializers }: ClosureSummary, paint: Paint): string[] {
  const section = (title: string, rows: readonly string[]): string[] =>
    rows.length === 0 ? [] : ["", paint("bold", title), ...rows.map((row) => `  ${printable(row)}`)];
  const imageRows = images.map(({ path, fixups, objc }) => {
    if (!fixups) return `${path}  (shared cache)`;
    const classes = objc?.classes ? [count(objc.classes, "class", "classes")] : [];
    return `${path}  ${[count(fixups.rebases, "rebase"), count(fixups.binds, "bind"), ...classes].join(", ")}`;
  });
  return [
    ...section("Plans", closure.phases),
    ...section("Images, in load order", imageRows),
    ...section(
      "Initializers, in running order",
      initializers.map(({ name, image }) => `${name}  (${image})`),
    ),
    ...section("Valid while these are unchanged", closure.reads),
    ...section("And while these are missing", closure.mustBeMissing),
  ];
}
