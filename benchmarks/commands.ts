// Every command from a cold process, on a small input and a large one, beside Node's own start-up.
import { join } from "node:path";
import { fixturePath } from "../fixtures/paths.ts";
import { installedPostgres, realInput } from "../scripts/real-inputs.ts";
import { inScratch, medians, PREMAIN, timed } from "./support/measure.ts";

const sample = fixturePath("uikit/Sample.app");
const pgCtl = realInput("postgres", "native/bin/pg_ctl");
const postgres = installedPostgres("postgres");
const detox = realInput("detox", "Detox-ios-framework/Detox.framework");
const generator = realInput(
  "nativescript",
  "framework/internal/metadata-generator-arm64/bin/objc-metadata-generator",
);

const COMMANDS: Readonly<Record<string, readonly string[]>> = {
  "run pg_ctl --version": ["run", pgCtl, "--version"],
  "run pg_ctl --version, dyld2": ["run", "--pipeline", "dyld2", pgCtl, "--version"],
  "run postgres --version": ["run", postgres, "--version"],
  "run Sample.app": ["run", sample],
  "check Sample.app": ["check", sample],
  "check Detox.framework": ["check", detox],
  "check postgres": ["check", postgres],
  "inspect Sample.app": ["inspect", sample],
  "inspect objc-metadata-generator": ["inspect", generator],
  "profile Sample.app": ["profile", sample],
  "profile Detox.framework": ["profile", detox],
  "diff Sample.app Sample.app": ["diff", sample, sample],
  "closure build Sample.app": ["closure", "build", sample],
  "closure build postgres": ["closure", "build", postgres],
};

await inScratch((scratch) => {
  process.env.PREMAIN_CACHE_DIR = join(scratch, "cache");
  const node = (...args: string[]): ReturnType<typeof timed> =>
    timed(join(scratch, "output"), process.execPath, ...args);
  const [empty, ...times] = medians(
    [node("-e", "0"), ...Object.values(COMMANDS).map((args) => node(PREMAIN, ...args))],
    11,
  );
  const rows = Object.keys(COMMANDS).map((name, index) => {
    const { time } = times[index];
    return [
      name,
      {
        ms: Math.round(time),
        "over node -e 0, ms": Math.round(time - empty.time),
        ratio: Number((time / empty.time).toFixed(1)),
      },
    ];
  });
  console.table(Object.fromEntries([["node -e 0", { ms: Math.round(empty.time) }], ...rows]));
});
