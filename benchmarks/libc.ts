// What the C library's commonest calls cost, against musl under QEMU on the same source, and what they allocate on the host.
import { execFileSync } from "node:child_process";
import { GCProfiler, getHeapStatistics } from "node:v8";
import { compose } from "@premain/composer";
import { Builder } from "../fixtures/tools/builder.ts";
import { toolchainPath } from "../fixtures/tools/compiler.ts";
import { inScratch } from "./support/measure.ts";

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

/** The processor time in nanoseconds, and the bytes that the JavaScript heap allocated. */
async function underPremain(program: string, count: number): Promise<[time: number, bytes: number]> {
  const profiler = new GCProfiler();
  profiler.start();
  const [start, usedAtStart] = [process.cpuUsage(), getHeapStatistics().used_heap_size];
  const { exitCode } = await compose().run(program, { pipeline: "dyld2", args: [String(count)] });
  if (exitCode !== 0) throw new Error(`${program} ended with status ${exitCode}`);
  const { user, system } = process.cpuUsage(start);
  const collected = profiler
    .stop()
    .statistics.reduce(
      (sum, { beforeGC, afterGC }) =>
        sum + beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize,
      0,
    );
  return [(user + system) * 1000, getHeapStatistics().used_heap_size - usedAtStart + collected];
}

/** The processor time in nanoseconds. */
function underQemu(program: string, count: number): number {
  const script = `TIMEFORMAT="%3U %3S"; { time qemu-aarch64 "$0" ${count}; } 2>&1`;
  const [user, system] = execFileSync("bash", ["-c", script, program], { encoding: "utf8" })
    .split(" ")
    .map(Number);
  return (user + system) * 1e9;
}

await inScratch(async (folder) => {
  const build = new Builder(folder, folder);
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

    // The difference between a long run and a short one leaves out the launch and the warming up.
    await underPremain(mac, count / 10);
    const [short, long] = [await underPremain(mac, count / 10), await underPremain(mac, count * 1.1)];
    const [time, bytes] = long.map((figure, index) => (figure - short[index]) / count);
    const peer = (underQemu(linux, count * 1.1) - underQemu(linux, count / 10)) / count;
    rows[statement] = {
      "premain, ns": Math.round(time),
      "QEMU, ns": Math.round(peer),
      "speed against QEMU": Number((peer / time).toFixed(2)),
      "host bytes": Math.max(Math.round(bytes), 0),
    };
  }
  console.table(rows);
});
