import { execFileSync, spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PREMAIN: string = fileURLToPath(new URL("../../packages/cli/dist/bin.cjs", import.meta.url));

export type Figures = Record<string, number>;

/** Takes turns between the measurements, so that a busy moment falls on them all, and gives each figure's median. */
export function medians(measurements: readonly (() => Figures)[], runs = 9): Figures[] {
  const rounds = Array.from({ length: runs }, () => measurements.map((measure) => measure()));
  return rounds[0].map((first, index) => {
    const median = (key: string): number =>
      rounds.map((round) => round[index][key]).sort((a, b) => a - b)[runs >> 1];
    return Object.fromEntries(Object.keys(first).map((key) => [key, median(key)]));
  });
}

/** The figures that a command prints as JSON. Through a shell that forks, since Linux hands a process's peak memory on to the child that it starts. */
export function reported(...command: string[]): () => Figures {
  return () => JSON.parse(execFileSync("sh", ["-c", '"$@"; exit', "sh", ...command], { encoding: "utf8" }));
}

/** A command's wall time in milliseconds, with its output sent to a file. It must succeed. */
export function timed(outputPath: string, tool: string, ...args: string[]): () => Figures {
  return () => {
    const output = openSync(outputPath, "w");
    const start = performance.now();
    const { status, stderr } = spawnSync(tool, args, {
      stdio: ["ignore", output, "pipe"],
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    });
    const time = performance.now() - start;
    closeSync(output);
    if (status !== 0) throw new Error(`${tool} ${args.join(" ")} exited ${status}: ${stderr}`);
    return { time };
  };
}

export async function inScratch(work: (folder: string) => void | Promise<void>): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "premain-benchmark-"));
  try {
    await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
