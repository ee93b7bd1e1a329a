// What the C library's commonest calls cost, against musl under QEMU on the same source, and what they allocate on the host.
import { execFileSync } from "node:child_process";
import { Builder } from "../fixtures/tools/builder.ts";
import { toolchainPath } from "../fixtures/tools/compiler.ts";
import { type Figures, inScratch, medians, PREMAIN } from "./support/measure.ts";

/** Each statement, and how often it runs. */
const CALLS: Record<string, number> = {
  "memcpy(a, b, 24)": 2e7,
  "memcpy(a, b, 4096)": 1e6,
  "strlen(b)": 2e7,
  "strcmp(b, c)": 2e7,
  "strcpy(a, b)": 4e6,
  "free(malloc(48))": 4e6,
  "strtol(digits, 0, 10)": 1e6,
  "strtod(digits, 0)": 1e6,
  "sin(i)": 4e6,
  'snprintf(a, 64, "%s %d", b, i)': 4e5,
  'snprintf(a, 64, "%.14g", i / 7.0)': 2e5,
  "fputc('x', null)": 4e6,
  "fwrite(b, 1, 24, null)": 1e6,
};

const sourceFor = (statement: string): string => `
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
char a[4096], b[4096] = "a string of 24 characters", c[] = "a string of 24 character!", digits[] = "1234567.25";
int main(int argc, char **argv) {
  FILE *null = fopen("/dev/null", "w");
  for (int i = 0, count = atoi(argv[1]); i < count; i++) ${statement};
}`;

/** Loaded before the command. It prints how many bytes the JavaScript heap allocated. */
const COUNT_ALLOCATIONS = `
const v8 = require("node:v8");
const profiler = new v8.GCProfiler();
profiler.start();
process.on("exit", () => {
  const freed = ({ beforeGC, afterGC }) => beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize;
  console.log(profiler.stop().statistics.reduce((sum, each) => sum + freed(each), v8.getHeapStatistics().used_heap_size));
});`;

/** The number that a command prints, and its processor time in nanoseconds. */
function measure(...command: string[]): Figures {
  const script = 'TIMEFORMAT="%3U %3S"; { time "$@"; } 2>&1';
  const output = execFileSync("bash", ["-c", script, "bash", ...command], { encoding: "utf8" });
  const [system, user, bytes = 0] = output.trim().split(/\s+/).map(Number).reverse();
  return { time: (user + system) * 1e9, bytes };
}

/** The difference between a long run and a short one leaves out the launch and the warming up. */
function perCall(count: number, ...command: string[]): Figures {
  const [short, long] = medians(
    [0.1, 1.1].map((share) => () => measure(...command, (count * share).toFixed())),
    3,
  );
  return { time: (long.time - short.time) / count, bytes: (long.bytes - short.bytes) / count };
}

await inScratch((folder) => {
  const build = new Builder(folder, folder);
  build.write("count.cjs", COUNT_ALLOCATIONS);
  const rows: Record<string, Record<string, number>> = {};
  for (const [statement, count] of Object.entries(CALLS)) {
    const [mac, linux] = [build.path("mac"), build.path("linux")];
    build.write("main.c", sourceFor(statement));
    const cflags = ["-O2", "-fno-builtin", "-w", "-D_FORTIFY_SOURCE=0"];
    build.executable("mac", { sources: ["main.c"], cflags });
    execFileSync(toolchainPath("bin/zig"), [
      "cc",
      "-target",
      "aarch64-linux-musl",
      ...cflags,
      build.path("main.c"),
      "-o",
      linux,
    ]);

    const premain = [process.execPath, "-r", build.path("count.cjs"), PREMAIN, "run", "--pipeline", "dyld2"];
    const { time, bytes } = perCall(count, ...premain, mac);
    const peer = perCall(count, "qemu-aarch64", linux).time;
    rows[statement] = {
      "premain, ns": Math.round(time),
      "QEMU, ns": Math.round(peer),
      "speed against QEMU": Number((peer / time).toFixed(2)),
      "host bytes": Math.max(Math.round(bytes), 0),
    };
  }
  console.table(rows);
});
