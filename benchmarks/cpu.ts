// Execution speed against qemu-aarch64. Run `pnpm build` first. Arguments pick workloads by name.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "tsup";
import { precomputeInterpreter } from "../packages/arm64/precompute-interpreter.ts";
import { buildForLinux } from "../packages/arm64/test/support/linux.ts";

import { buildLibrary, LIBRARIES, sampleText } from "./cpu/libraries.ts";
import { type Figures, medians, PREMAIN } from "./support/measure.ts";

const RUNS = Number(process.env.RUNS ?? 3);
const KERNELS = ["integer", "calls", "indirect", "memory", "float", "neon"];

const inRepository = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));
const FOLDER = inRepository("node_modules/.cache/cpu-benchmark");

interface Workload {
  readonly qemu: readonly string[];
  readonly ours: readonly string[];
  readonly input?: Buffer;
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

function compare(name: string): Figures {
  const { qemu, ours, input } = KERNELS.includes(name) ? kernel(name) : library(name);
  const outputs = new Set<string>();
  // Whole processes are timed, so start-up and translation count.
  const timed = (command: readonly string[]) => (): Figures => {
    const env = { ...process.env, TIMEFORMAT: "%R %U %S", LC_ALL: "C" };
    const { status, stdout, stderr } = spawnSync("bash", ["-c", 'time "$@"', "bash", ...command], {
      input,
      env,
      encoding: "latin1",
    });
    if (status !== 0) throw new Error(`${command.join(" ")} failed: ${stderr}`);
    if (outputs.add(stdout).size > 1) throw new Error(`${name} gave another result than on QEMU`);
    const [elapsed, user, system] = stderr.trim().split(/\s/).slice(-3).map(Number);
    return { elapsed, processor: user + system };
  };
  const [theirs, own] = medians([timed(qemu), timed(ours)], RUNS);
  return {
    "QEMU, s": theirs.elapsed,
    "premain, s": own.elapsed,
    speed: theirs.elapsed / own.elapsed,
    "speed by processor time": theirs.processor / own.processor,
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
  const measured = [...rows].filter(([name]) => members.includes(name)).map(([, row]) => row);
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
const rounded = (row: Figures): object =>
  Object.fromEntries(Object.entries(row).map(([figure, value]) => [figure, Number(value.toFixed(2))]));
console.table(Object.fromEntries([...rows].map(([name, row]) => [name, rounded(row)])));
