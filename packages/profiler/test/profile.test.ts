import { renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { compose } from "@premain/composer";
import { describe, expect, test } from "vitest";
import { fixturePath } from "../../../fixtures/paths.ts";
import { copyOfFixture, scratchFolder } from "../../../fixtures/scratch.ts";
import { costliestFirst, readDsym, summarize } from "../src/index.ts";
import { countsOf, profileOf, reportOf } from "./profiling.ts";

const namesOf = (list = []) => list.map(({ name }) => name);
const find = (list, name) => list.find((each) => each.name === name);
const codesOf = ({ diagnostics }) =>
  diagnostics
    .filter(({ severity }) => severity !== "note")
    .map(({ severity, code }) => `${severity} ${code}`);

/** Runs everything in the interpreter, where the default launch translates hot code. */
const interpreting = () =>
  compose().insertBefore("image-loader", {
    name: "no-translation",
    needs: [],
    plan: () => undefined,
    apply(_, { guest }) {
      guest.cpu.enableTranslation = async () => {};
    },
  });

describe("counts", () => {
  test.each([
    ["counted", "dyld3"],
    ["counted-opcodes", "dyld2"],
  ])("loops of known length are counted exactly: %s in %s", async (name, pipeline) => {
    const report = await reportOf(name, { pipeline });
    expect(report).toMatchObject({
      outcome: "reached-main",
      preMain: { instructions: 2_400_007, hostCalls: 0, complete: true },
      totals: { instructions: 2_400_007, initializers: 2, initializerInstructions: 2_000_003, dylibs: 0 },
      initializers: [
        {
          name: "caller",
          instructions: 400_004,
          calls: [
            {
              name: "middle",
              count: 50_000,
              instructions: 250_000,
              ownInstructions: 100_000,
              calls: [{ name: "leaf", count: 50_000, instructions: 150_000 }],
            },
          ],
        },
        { name: "spin", start: 400_004, instructions: 2_000_003, complete: true },
      ],
    });
  });

  test.each(["calls", "later/Shop.app"])(
    "%s gives the same profile in both CPU tiers, and from a closure",
    async (name) => {
      const cacheDir = scratchFolder();
      const [cold, warm] = [await reportOf(name, { cacheDir }), await reportOf(name, { cacheDir })];
      expect([cold.closure.used, warm.closure.used]).toEqual([false, true]);
      expect(countsOf(warm)).toEqual(countsOf(cold));
      expect(countsOf((await profileOf(name, {}, interpreting())).report)).toEqual(countsOf(cold));
    },
  );

  test("an app's profile does not depend on where it lies", async () => {
    expect(countsOf(await reportOf(copyOfFixture("profile/later/Shop.app")))).toEqual(
      countsOf(await reportOf("later/Shop.app")),
    );
  });

  test("profiling does not change what a plain run counts", async () => {
    const plain = await compose().run(fixturePath("profile/later/Shop.app"), {
      seed: 1,
      cacheDir: scratchFolder(),
    });
    const report = await reportOf("later/Shop.app");
    expect(report.initializers).toMatchObject(plain.initializers);
    expect(report.lifecycle).toMatchObject(plain.lifecycle);
    expect(report.preMain.instructions + report.afterMain.instructions).toBe(plain.instructions);
  });
});

describe("call trees", () => {
  const path = (node) =>
    [node.name, ...(node.calls?.flatMap(path) ?? [])].filter((name) => name.startsWith("shop::"));

  test.each(["dyld2", "dyld3"])(
    "follow callbacks, longjmp, exceptions, recursion and threads in %s",
    async (pipeline) => {
      const { initializers, threads } = await reportOf("calls", { pipeline });
      const callees = (name) =>
        Object.fromEntries(
          find(initializers, name).calls.map((call) => [call.name, path(call).slice(call.image ? 1 : 0)]),
        );
      const after = { "shop::after()": ["shop::burn(long)"] };
      expect(callees("shop::sorts()")).toEqual({
        ...after,
        qsort: ["shop::compare(void const*, void const*)"],
      });
      expect(callees("shop::jumps()")).toMatchObject({
        ...after,
        "shop::jumpFromBelow()": ["shop::jumpOut()", "shop::burn(long)"],
      });
      expect(callees("shop::throws()")).toMatchObject({ ...after, "shop::throwOut()": ["shop::burn(long)"] });
      expect(callees("shop::waits()")).toMatchObject(after);
      const ping = find(find(initializers, "shop::recurses()").calls, "shop::ping(int)");
      expect(ping).toMatchObject({
        count: 2001,
        calls: [{ name: "shop::pong(int)", count: 2000, calls: undefined }],
      });
      expect(threads.map(({ calls }) => calls.flatMap(path))).toEqual([
        ["shop::work(void*)", "shop::burn(long)"],
      ]);
    },
  );

  test("every instruction belongs to one thread", async () => {
    const { preMain, threads, initializers } = await reportOf("calls");
    expect(initializers.reduce((sum, each) => sum + each.instructions, 0)).toBe(
      preMain.mainThreadInstructions,
    );
    expect(preMain.mainThreadInstructions + threads[0].instructions).toBe(preMain.instructions);
  });
});

describe("an app", () => {
  test("a planted slow +load ranks first, with the function inside it", async () => {
    const report = await reportOf("later/Shop.app");
    expect(namesOf(report.initializers)).toEqual([
      "+[Kit load]",
      "+[Analytics load]",
      "+[UIViewController(Kit) load]",
      "+[UIViewController(Shop) load]",
      "setUp",
    ]);
    expect(costliestFirst(report.initializers)[0].name).toBe("+[Analytics load]");
    expect(report.advice[0]).toMatchObject({
      code: "heavy-initializer",
      subject: "+[Analytics load]",
      image: "Kit",
    });
    expect(report.advice[0].message).toContain("in buildIndex");
    expect(report.classInitializers).toMatchObject([
      { name: "+[Cache initialize]", within: "+[Kit load]", calls: [{ name: "buildIndex" }] },
    ]);
  });

  test("hooks on one method form a chain, and conflict across images", async () => {
    expect((await reportOf("earlier/Shop.app")).swizzleChains).toEqual([]);
    expect((await reportOf("later/Shop.app")).swizzleChains).toEqual([
      {
        method: "-[UIViewController viewDidLoad]",
        conflict: "images",
        hooks: [
          { with: "kit_viewDidLoad", by: "+[UIViewController(Kit) load]", image: "Kit" },
          { with: "shop_viewDidLoad", by: "+[UIViewController(Shop) load]", image: "Shop" },
        ],
      },
    ]);
  });

  test("what follows the first frame is listed, but is no part of the launch", async () => {
    const [plain, longer] = [
      await reportOf("earlier/Shop.app"),
      await reportOf("earlier/Shop.app", { events: ["background"] }),
    ];
    expect(longer.lifecycle.at(-1)).toMatchObject({
      name: "applicationDidEnterBackground:",
      afterFirstFrame: true,
    });
    expect([longer.afterMain, longer.totals]).toEqual([plain.afterMain, plain.totals]);
  });

  test("a framework is profiled without its host", async () => {
    const { images, totals, initializers } = await reportOf("later/Shop.app/Frameworks/Kit.framework");
    expect(images[0]).toMatchObject({ name: "Kit", kind: "dylib", objc: { classes: 3, categories: 1 } });
    for (const { image, installName } of images[0].links) expect(images[image].path).toBe(installName);
    expect([totals.dylibs, initializers.length]).toEqual([1, 3]);
  });
});

describe("endings", () => {
  test.each([
    [{}, "first-frame", [], true, true],
    [{ BEFORE_MAIN: "unmodelled" }, "first-frame", ["warning unmodelled"], false, false],
    [{ AFTER_MAIN: "unmodelled" }, "unmodelled", ["warning unmodelled"], true, false],
    [{ BEFORE_MAIN: "crash" }, "faulted", ["error initializer-crash"], false, undefined],
    [{ AFTER_MAIN: "crash" }, "faulted", ["error launch-crash"], true, false],
    [
      { BEFORE_MAIN: "unmodelled", AFTER_MAIN: "crash" },
      "unmodelled",
      ["warning unmodelled", "warning unmodelled"],
      false,
      false,
    ],
    [{ BEFORE_MAIN: "exit" }, "exited", ["error early-exit"], false, undefined],
    [{ BEFORE_MAIN: "loop" }, "limit", ["warning limit"], false, undefined],
  ])("%j ends as %s", async (env, outcome, findings, preMain, afterMain) => {
    const report = await reportOf("earlier/Shop.app", { env, maxInstructions: 1e6 });
    expect([report.outcome, codesOf(report), report.preMain.complete, report.afterMain?.complete]).toEqual([
      outcome,
      findings,
      preMain,
      afterMain,
    ]);
    expect(report.initializers.at(-1).complete).toBe(preMain);
    expect(summarize(report)[0].includes("at least")).toBe(!preMain);
  });

  test("an abandoned initializer names the call that stopped it, and the summary says how many finished", async () => {
    const report = await reportOf("earlier/Shop.app", { env: { BEFORE_MAIN: "unmodelled" } });
    expect(find(report.initializers, "setUp").stoppedBy).toContain("NobodyModelsThis");
    expect(summarize(report).join(" ")).toContain("2 of 3 initializers ran to the end");
  });

  test("a program that the loader refuses has its error, and no costs", async () => {
    const { report, trace, orderFile } = await profileOf(
      fixturePath("failures/nested-framework/faulty/App.app"),
    );
    expect(codesOf(report)).toEqual(["error library-not-loaded"]);
    expect(summarize(report)).toEqual(["App.app cannot be profiled, because it does not start."]);
    expect([JSON.parse(trace()).traceEvents.length, orderFile().text]).toEqual([1, ""]);
  });
});

test("advice names each bad habit's culprit, the costliest first, and spares the background thread", async () => {
  const { advice, totals } = await reportOf("habits/main");
  expect(advice[0]).toMatchObject({ code: "main-thread-sleep", cost: { amount: 250e6 } });
  expect(advice.map(({ code, subject }) => `${code} ${subject}`).sort()).toEqual([
    "dlopen-in-initializer opens",
    "large-user-defaults hoards",
    "main-thread-file reads",
    "main-thread-network resolves",
    "main-thread-sleep naps",
    "many-dylibs embedded libraries",
    "needless-weak-link main",
    "thread-in-initializer spawns",
    "unused-library libspare.dylib",
    "unused-library system libraries of main",
  ]);
  expect(totals).toMatchObject({ dylibs: 7, sleepMilliseconds: 250 });
  expect((await reportOf("earlier/Shop.app")).advice).toEqual([]);
});

describe("a stripped image", () => {
  test("gets from its dSYM the names and the order file that it had", async () => {
    const stripped = copyOfFixture("profile/calls-stripped");
    const path = join(dirname(stripped), "calls");
    renameSync(stripped, path);
    const [bare, original] = [await profileOf(path), await profileOf("calls")];
    expect(bare.report.initializers[0].name).toMatch(/^calls\+0x[\da-f]+$/);
    expect(bare.orderFile().unnamed).toBeGreaterThan(0);
    for (const dsym of ["calls.dSYM", "calls.dSYM/Contents/Resources/DWARF/calls", "calls", "."]) {
      const named = await profileOf(path, { dsyms: [readDsym(fixturePath(`profile/${dsym}`))] });
      expect(named.report.initializers).toEqual(original.report.initializers);
      expect(named.orderFile()).toEqual(original.orderFile());
    }
  });

  test("takes no names from another build's symbols", async () => {
    const report = await reportOf("calls-stripped", { dsyms: [readDsym(fixturePath("profile/counted"))] });
    expect([codesOf(report), report.initializers[0].name]).toEqual([
      ["warning dsym-mismatch"],
      expect.stringContaining("+0x"),
    ]);
    expect(() => readDsym(scratchFolder())).toThrow("it holds no symbols");
    expect(() => readDsym("missing.dSYM")).toThrow("--dsym missing.dSYM: no such file or directory");
  });
});

test("the order file has linker symbols, in first-call order", async () => {
  expect((await profileOf("counted")).orderFile()).toEqual({
    text: "_caller\n_middle\n_leaf\n_spin\n",
    unnamed: 0,
  });
  expect((await profileOf("calls")).orderFile().text).toMatch(
    /^__ZN4shop5sortsEv\n__ZN4shop7compareEPKvS1_\n/,
  );
  expect((await profileOf("earlier/Shop.app")).orderFile().text).toMatch(
    /^\+\[Kit load]\n\+\[Cache initialize]\n_buildIndex\n/,
  );
});

test.each(["calls", "later/Shop.app"])(
  "the trace of %s has named threads, and slices that nest as Perfetto requires",
  async (name) => {
    const { trace, report } = await profileOf(name);
    const { traceEvents } = JSON.parse(trace());
    const named = traceEvents.filter((event) => event.name === "thread_name").map(({ tid }) => tid);
    const open = new Map(named.map((tid) => [tid, []]));
    for (const { ph, ts, dur, pid, tid } of traceEvents) {
      expect([["M", "X", "I"].includes(ph), Number.isInteger(ts), pid, named.includes(tid)]).toEqual([
        true,
        true,
        1,
        true,
      ]);
      if (ph !== "X") continue;
      const ends = open.get(tid).filter((end) => end > ts);
      expect(dur > 0 && ends.every((end) => ts + dur < end)).toBe(true);
      open.set(tid, [...ends, ts + dur]);
    }
    for (const { name, kind, instructions } of report.initializers)
      expect(find(traceEvents, name)).toMatchObject({ cat: kind, args: { instructions } });
  },
);
