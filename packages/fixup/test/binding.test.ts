import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkFixture, runFixture, twinOutput } from "../../../fixtures/harness.ts";
import { copyOfFixture, linesOf } from "../../../fixtures/scratch.ts";
import { Locations } from "../src/locations.ts";

describe.each(["chained", "opcodes"])("with %s fixups", (format) => {
  test("rebases and binds keep their addends and tags", async () => {
    expect(linesOf(await runFixture(`linking/pointers/${format}`))).toEqual([
      "12 0 5",
      "0x100000",
      "0x2a 11",
    ]);
  });

  test("__DATA_CONST is read-only once it is fixed up", async () => {
    const report = await runFixture(`linking/pointers/${format}`, { args: ["write"] });
    expect(report).toMatchObject({ outcome: "faulted", exitCode: 139 });
    expect(report.stop.message).toContain(`write in __DATA_CONST of ${format}`);
  });

  test("weak definitions coalesce to the first in load order", async () => {
    expect(linesOf(await runFixture(`linking/coalescing/${format}/main`))).toEqual(["started", "first"]);
  });

  test("interposers chain, the last outermost, for binds and for dlsym", async () => {
    const run = async (...names) => {
      const env = {
        DYLD_INSERT_LIBRARIES: names.map((name) => `@executable_path/lib${name}.dylib`).join(":"),
      };
      return linesOf(await runFixture(`linking/interposing/${format}`, { env, args: ["21"] }));
    };
    expect(await run()).toEqual(["hello", "hello", "21"]);
    expect(await run("inner")).toEqual(["inner(hello)", "inner(hello)", "42"]);
    expect(await run("inner", "outer")).toEqual(["outer(inner(hello))", "outer(inner(hello))", "84"]);
  });

  test("each thread gets its own copy of the thread-local variables", async () => {
    expect((await runFixture(`linking/thread-locals/${format}`)).stdout).toBe(
      twinOutput("linking/thread-locals/twin"),
    );
  });

  test("a program can rebind a symbol through the tables in its memory", async () => {
    expect(linesOf(await runFixture(`linking/rebind/${format}`))).toEqual(["12", "-1"]);
  });
});

describe("a missing symbol", () => {
  test("is fatal at launch with chained fixups", async () => {
    const report = await runFixture("linking/missing/chained", { args: ["never called"] });
    expect(report).toMatchObject({ outcome: "aborted", exitCode: 134, stdout: "" });
    expect(report.stderr).toMatch(
      /Symbol not found: _greeting\n {2}Referenced from: <.*> \S+chained\n {2}Expected in: {5}<.*> \S+libwords.dylib\n$/,
    );
  });

  test("that is bound lazily fails only when it is called", async () => {
    expect(await runFixture("linking/missing/opcodes", { args: ["never called"] })).toMatchObject({
      exitCode: 0,
      stdout: "started\n",
    });
    const dyld3 = await runFixture("linking/missing/opcodes");
    expect(dyld3).toMatchObject({ exitCode: 134, stdout: "started\n" });
    expect(dyld3.stop.message).toContain("missing lazy symbol called");
    const dyld2 = await runFixture("linking/missing/opcodes", { pipeline: "dyld2" });
    expect(dyld2.stop.message).toContain("dyld: lazy symbol binding failed: Symbol not found: _greeting");
  });

  test("is an error to check with chains, and a warning when lazy", async () => {
    const severity = async (name) =>
      (await checkFixture(name)).diagnostics.find(({ code }) => code === "symbol-not-found").severity;
    expect(await severity("linking/missing/chained")).toBe("error");
    expect(await severity("linking/missing/opcodes")).toBe("warning");
  });

  test("binds to null when the import is weak", async () => {
    expect(linesOf(await runFixture("linking/missing/weak-import"))).toEqual(["started", "absent"]);
  });
});

test("a two-level bind goes to the library that it names, and a flat one to the first that has the symbol", async () => {
  expect(linesOf(await runFixture("linking/namespaces/two-level"))).toEqual(["started", "second"]);
  expect(linesOf(await runFixture("linking/namespaces/flat"))).toEqual(["started", "first"]);
});

test("a bind to a resolver reaches the function that it chooses", async () => {
  expect(linesOf(await runFixture("linking/dl/resolved"))).toEqual(["started", "resolved"]);
});

test("dyld2 binds a lazy symbol once, at its first call; dyld3 and DYLD_BIND_AT_LAUNCH bind at launch", async () => {
  const lazyBinds = async (options) => {
    const symbols = [];
    await runFixture("spine/hello-opcodes", {
      ...options,
      onEvent: (event) => event.type === "lazy-bind" && symbols.push(event.symbol),
    });
    return symbols;
  };
  expect(await lazyBinds({ pipeline: "dyld2" })).toEqual(["_printf"]);
  expect(await lazyBinds({ pipeline: "dyld2", env: { DYLD_BIND_AT_LAUNCH: "1" } })).toEqual([]);
  expect(await lazyBinds({ pipeline: "dyld3" })).toEqual([]);
});

test("locations sort as a stable sort does", () => {
  const location = fc.oneof(fc.nat(8), fc.integer({ min: 0, max: 2 ** 32 - 1 }));
  fc.assert(
    fc.property(fc.array(location), (offsets) => {
      const locations = new Locations(offsets.length);
      for (const [row, offset] of offsets.entries()) locations.add(offset, row);
      const expected = [...offsets.entries()].sort((a, b) => a[1] - b[1]);
      const [at, to] = locations.sorted();
      expect([[...at], [...to]]).toEqual([
        expected.map(([, offset]) => offset),
        expected.map(([row]) => row),
      ]);
    }),
    { seed: 1 },
  );
});

test("what a plug-in lazily imports from its program is left to the system, in both pipelines", async () => {
  const BIND_TO_MAIN_EXECUTABLE = 0x3f;
  const plugIn = copyOfFixture("objc/order/opcodes/libBase.dylib");
  const before = await runFixture(plugIn);
  const bytes = readFileSync(plugIn);
  // A lazy bind sets its library's ordinal, and then its symbol.
  bytes[bytes.indexOf("\x40_puts\0") - 1] = BIND_TO_MAIN_EXECUTABLE;
  writeFileSync(plugIn, bytes);
  expect(before.stdout).not.toBe("");
  expect(await runFixture(plugIn)).toMatchObject({ exitCode: 0, stdout: before.stdout });
});
