// A cached message send against a plain indirect call, and how launching grows with the number of classes.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compose, type LaunchOptions } from "@premain/composer";
import { Builder } from "../fixtures/tools/builder.ts";

const ROUNDS = 9;
const CALLS = 5_000_000;
const CLASS_COUNTS = [2_000, 20_000];
const CLASSES_PER_LIBRARY = 400;

/** Both loops call the same function. The program writes a byte between loops, which the host times. */
const SENDS = `
#import <objc/NSObject.h>
#import <objc/runtime.h>
#include <unistd.h>

@interface Counter : NSObject
@end
@implementation Counter
- (long)next:(long)value { return value + 1; }
@end

static long (*volatile function)(id, SEL, long);

__attribute__((noinline)) static long call(Counter *counter) {
  long value = 0;
  while (value < ${CALLS}) value = function(counter, @selector(next:), value);
  return value;
}

__attribute__((noinline)) static long send(Counter *counter) {
  long value = 0;
  while (value < ${CALLS}) value = [counter next:value];
  return value;
}

int main(void) {
  Counter *counter = [Counter new];
  function = (void *)[counter methodForSelector:@selector(next:)];
  for (int round = 0; round < ${ROUNDS}; round++) {
    write(1, ".", 1), call(counter), write(1, ".", 1), send(counter);
  }
  write(1, ".", 1);
  return 0;
}`;

/** Lists every class, which is a common and costly thing for an SDK to do, and then uses each. */
const USE_EVERY_CLASS = `
#import <objc/NSObject.h>
#import <objc/runtime.h>

int main(int argumentCount, char **arguments) {
  unsigned count = 0;
  Class *classes = argumentCount > 1 ? objc_copyClassList(&count) : 0;
  for (unsigned index = 0; index < count; index++) if (*class_getName(classes[index]) == 'C') [[classes[index] new] release];
  return 0;
}`;

function librarySource(first: number): string {
  const classes = Array.from({ length: CLASSES_PER_LIBRARY }, (_, index) => {
    const number = first + index;
    const methods = [0, 1, 2, 3, 4].map(
      (each) => `- (SEL)m${number}_${each} { return @selector(m${number}_${each}); }`,
    );
    const superclass = index % 4 === 0 ? "NSObject" : `C${number - 1}`;
    return `@interface C${number} : ${superclass} { long field${number}; } @end @implementation C${number} ${methods.join(" ")} @end`;
  });
  return `#import <objc/NSObject.h>\n${classes.join("\n")}\n`;
}

const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

function processorMilliseconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

async function medianTime(work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < 5; round++) {
    const start = processorMilliseconds();
    await work();
    times.push(processorMilliseconds() - start);
  }
  return Math.round(median(times));
}

async function benchmarkSends(build: Builder): Promise<void> {
  build.write("sends.m", SENDS);
  build.executable("sends", { sources: ["sends.m"], cflags: ["-O2", "-fno-objc-arc"] });
  const marks: number[] = [];
  await compose().run(build.path("sends"), {
    pipeline: "dyld2",
    onEvent: ({ type }) => type === "output" && marks.push(processorMilliseconds()),
  });
  const loops = marks.slice(1).map((mark, index) => ((mark - marks[index]) * 1e6) / CALLS);
  const [call, send] = [0, 1].map((turn) => median(loops.filter((_, index) => index % 2 === turn)));
  console.log(
    `indirect call ${call.toFixed(1)} ns, cached send ${send.toFixed(1)} ns: ${(send / call).toFixed(2)}x`,
  );
}

async function benchmarkClasses(build: Builder): Promise<void> {
  const libraries = Array.from({ length: Math.max(...CLASS_COUNTS) / CLASSES_PER_LIBRARY }, (_, index) => {
    build.write(`${index}.m`, librarySource(index * CLASSES_PER_LIBRARY));
    // llvm-objdump cannot follow chained pointers.
    build.dylib(`lib${index}.dylib`, {
      sources: [`${index}.m`],
      cflags: ["-O0", "-fno-objc-arc"],
      fixups: "opcodes",
    });
    return `lib${index}.dylib`;
  });
  build.write("main.m", USE_EVERY_CLASS);
  const premain = compose();
  const options = { cacheDir: build.path("cache"), seed: 1 };
  const rows: Record<string, Record<string, number>> = {};
  for (const count of CLASS_COUNTS) {
    const links = libraries.slice(0, count / CLASSES_PER_LIBRARY);
    build.executable(`main${count}`, {
      sources: ["main.m"],
      cflags: ["-fno-objc-arc"],
      links,
      rpaths: ["@executable_path"],
    });
    const program = build.path(`main${count}`);
    const launch = (more: LaunchOptions) => async (): Promise<void> => {
      const { exitCode } = await premain.run(program, { ...options, ...more });
      if (exitCode !== 0) throw new Error(`${program} ended with status ${exitCode}`);
    };
    await premain.buildClosure(program, options);
    rows[`${count} classes`] = {
      "check, ms": await medianTime(() => premain.check(program)),
      "dyld2, ms": await medianTime(launch({ pipeline: "dyld2" })),
      "warm dyld3, ms": await medianTime(launch({})),
      "and using every class, ms": await medianTime(launch({ args: ["all"] })),
      "llvm-objdump --objc-meta-data, ms": peerTime(links.map((link) => build.path(link))),
    };
  }
  console.table(rows);
}

/** The shell reports its child's processor time, which Node cannot. */
function peerTime(files: readonly string[]): number {
  const script =
    'TIMEFORMAT="%U %S"; { time llvm-objdump-19 --macho --objc-meta-data "$@" > /dev/null; } 2>&1';
  const [user, system] = execFileSync("bash", ["-c", script, "bash", ...files], { encoding: "utf8" })
    .split(" ")
    .map(Number);
  return Math.round((user + system) * 1000);
}

const folder = mkdtempSync(join(tmpdir(), "premain-objc-"));
try {
  const build = new Builder(folder, folder);
  await benchmarkSends(build);
  await benchmarkClasses(build);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
