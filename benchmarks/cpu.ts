// Execution speed against qemu-aarch64. Run `pnpm build` first. Arguments pick workloads by name.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "tsup";
import { precomputeInterpreter } from "../packages/arm64/precompute-interpreter.ts";
import { buildForLinux } from "../packages/arm64/test/support/linux.ts";
import cli from "../packages/cli/package.json" with { type: "json" };
import { buildLibrary, LIBRARIES, sampleText } from "./cpu/libraries.ts";

const RUNS = Number(process.env.RUNS ?? 3);
const KERNELS = ["integer", "calls", "indirect", "memory", "float", "neon"];

const inRepository = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));
const FOLDER = inRepository("node_modules/.cache/cpu-benchmark");
const PREMAIN = inRepository(`packages/cli/${cli.bin.premain}`);

interface Workload {
  readonly qemu: readonly string[];
  readonly ours: readonly string[];
  readonly input?: Buffer;
}

interface Measurement {
  readonly output: Buffer;
  readonly elapsed: number;
  readonly processor: number;
}

/** The same file on both, with no C library. */
function kernel(name: string): Workload {
  const executable = join(FOLDER, name);
  buildForLinux(inRepository(`benchmarks/cpu/kernels/${name}.c`), executable, [
    "-O2",
    "-ffreestanding",
    "-fno-math-errno",
  ]);
  return {
    qemu: ["qemu-aarch64", executable],
    ours: [process.execPath, join(FOLDER, "run-kernel.cjs"), executable],
  };
}

/** The same source, built for Linux with musl and for macOS. */
function library(name: string): Workload {
  return {
    qemu: ["qemu-aarch64", buildLibrary(name, "aarch64-linux-musl", FOLDER)],
    ours: [
      process.execPath,
      PREMAIN,
      "run",
      "--cache-dir",
      join(FOLDER, "closures"),
      buildLibrary(name, "aarch64-macos", FOLDER),
    ],
    input: readFileSync(sampleText(FOLDER)),
  };
}

/** Times a whole process, so start-up and translation count. */
function measure(command: readonly string[], input?: Buffer): Measurement {
  const env = { ...process.env, TIMEFORMAT: "%R %U %S", LC_ALL: "C" };
  const { status, stdout, stderr } = spawnSync("bash", ["-c", 'time "$@"', "bash", ...command], {
    input,
    env,
  });
  if (status !== 0) throw new Error(`${command.join(" ")} failed: ${stderr}`);
  const [elapsed, user, system] = stderr.toString().trim().split(/\s/).slice(-3).map(Number);
  return { output: stdout, elapsed, processor: user + system };
}

function compare(name: string): Record<string, number> {
  const { qemu, ours, input } = KERNELS.includes(name) ? kernel(name) : library(name);
  const pairs = Array.from({ length: RUNS }, () => [measure(qemu, input), measure(ours, input)]);
  if (pairs.some(([expected, actual]) => !actual.output.equals(expected.output)))
    throw new Error(`${name} gave another result than on QEMU`);
  const best = (side: number, figure: "elapsed" | "processor"): number =>
    Math.min(...pairs.map((pair) => pair[side][figure]));
  return {
    "QEMU, s": best(0, "elapsed"),
    "premain, s": best(1, "elapsed"),
    speed: best(0, "elapsed") / best(1, "elapsed"),
    "speed by processor time": best(0, "processor") / best(1, "processor"),
  };
}

await build({
  entry: [inRepository("benchmarks/cpu/run-kernel.ts")],
  outDir: FOLDER,
  format: "cjs",
  target: "node20",
  esbuildPlugins: [precomputeInterpreter],
  config: false,
  silent: true,
});
const names = process.argv.length > 2 ? process.argv.slice(2) : [...KERNELS, ...Object.keys(LIBRARIES)];
const rows = new Map(names.map((name) => [name, compare(name)]));
const groups = { kernels: KERNELS, libraries: Object.keys(LIBRARIES), all: names };
for (const [group, members] of Object.entries(groups)) {
  const measured = members.flatMap((name) => rows.get(name) ?? []);
  const mean = (figure: string): [string, number] => [
    figure,
    measured.reduce((product, row) => product * row[figure], 1) ** (1 / measured.length),
  ];
  if (measured.length > 1)
    rows.set(
      `geometric mean of ${group}`,
      Object.fromEntries(["speed", "speed by processor time"].map(mean)),
    );
}
const rounded = (row: Record<string, number>): object =>
  Object.fromEntries(Object.entries(row).map(([figure, value]) => [figure, Number(value.toFixed(2))]));
console.table(Object.fromEntries([...rows].map(([name, row]) => [name, rounded(row)])));
