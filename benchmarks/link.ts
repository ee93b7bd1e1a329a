// Linking in dyld2, and in dyld3 with a closure, on generated library graphs. Run `pnpm build` first.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fixturePath } from "../fixtures/paths.ts";
import { buildLibraryGraph } from "./support/library-graph.ts";
import { inScratch, medians, PREMAIN, reported, timed } from "./support/measure.ts";

const BINDS_PER_LIBRARY = 2500;
const SIZES = [6, 60, 400];

// A launch of a one-image program first loads premain's modules, so that what is timed is the link.
const LINK = `
  import { compose } from "${new URL("../packages/composer/dist/index.js", import.meta.url)}";
  const [target, pipeline, cacheDir] = process.argv.slice(2);
  await compose().run(${JSON.stringify(fixturePath("spine/hello"))}, { pipeline, cacheDir });
  let time;
  const start = performance.now();
  const onEvent = ({ type, span }) => { if (type === "begin" && span.kind === "main") time = performance.now() - start; };
  const { images, closure, phases } = await compose().run(target, { pipeline, cacheDir, onEvent });
  const binds = images.reduce((sum, { fixups }) => sum + (fixups?.binds ?? 0), 0);
  const halves = phases.flatMap(({ name, planMs, applyMs }) => [[name + " plan", planMs], [name + " apply", applyMs]]);
  console.log(JSON.stringify({ time, binds, warm: Number(closure.used), ...Object.fromEntries(halves) }));`;

await inScratch(async (scratch) => {
  const script = join(scratch, "link.mjs");
  writeFileSync(script, LINK);
  const rows: Record<string, object> = {};
  const halves: Record<string, Record<string, number>> = {};
  for (const libraries of SIZES) {
    const target = buildLibraryGraph(
      join(scratch, String(libraries)),
      libraries,
      libraries * BINDS_PER_LIBRARY,
    );
    // A file that has only just been written is validated by its digest.
    await setTimeout(2500);
    const caches = { api: join(scratch, "api-cache"), command: join(scratch, "command-cache") };
    const link = (pipeline: string): ReturnType<typeof reported> =>
      reported(process.execPath, script, target, pipeline, caches.api);
    const command = (pipeline: string): ReturnType<typeof timed> =>
      timed(
        join(scratch, "output"),
        process.execPath,
        PREMAIN,
        "run",
        "--pipeline",
        pipeline,
        "--cache-dir",
        caches.command,
        target,
      );
    link("dyld3")();
    execFileSync(process.execPath, [PREMAIN, "closure", "build", "--cache-dir", caches.command, target]);

    const [dyld2, dyld3, whole2, whole3] = medians(
      [link("dyld2"), link("dyld3"), command("dyld2"), command("dyld3")],
      7,
    );
    if (!dyld3.warm) throw new Error("The closure was not used");
    rows[`${libraries} dylibs`] = {
      binds: dyld2.binds,
      "dyld2 link, ms": Math.round(dyld2.time),
      "warm dyld3 link, ms": Math.round(dyld3.time),
      ratio: Number((dyld2.time / dyld3.time).toFixed(1)),
      "dyld2 command, ms": Math.round(whole2.time),
      "dyld3 command, ms": Math.round(whole3.time),
    };
    for (const [half, time] of Object.entries(dyld2).filter(([key]) => key.includes(" "))) {
      halves[half] = { ...halves[half], [`${libraries} dylibs, ms`]: time };
    }
  }
  console.table(rows);
  console.table(halves);
});
