import { cpSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fixturePath, runFixture } from "../../../fixtures/harness.ts";
import { copyOfFixture, linesOf } from "../../../fixtures/scratch.ts";

describe("load order", () => {
  test.each(["chained", "opcodes"])("is direct dependencies first, then into each (%s)", async (format) => {
    const report = await runFixture(`linking/graph/${format}`);
    const names = [format, ...[..."ABCED"].map((name) => `lib${name}.dylib`)];
    expect(linesOf(report, "image ")).toEqual(names);
    expect(report.images.filter(({ system }) => !system).map(({ name }) => name)).toEqual(names);
  });

  test("lists an inserted library first, and initializes it before the executable's graph", async () => {
    const env = { DYLD_INSERT_LIBRARIES: "@executable_path/libInserted.dylib" };
    const report = await runFixture("linking/graph/chained", { env });
    expect(linesOf(report, "image ").slice(0, 2)).toEqual(["libInserted.dylib", "chained"]);
    expect(linesOf(report, "init ")[0]).toBe("Inserted");
  });

  test("halts on an inserted library that is missing", async () => {
    const report = await runFixture("linking/graph/chained", {
      env: { DYLD_INSERT_LIBRARIES: "/nowhere.dylib" },
    });
    expect(report.exitCode).toBe(134);
    expect(report.stderr).toContain("inserted dylib '/nowhere.dylib' could not be loaded");
  });
});

describe("@rpath", () => {
  const says = async (folder) => (await runFixture(join(folder, "bin/main"))).stdout.split("\n")[1];

  test("tries the requester's run paths in order, then its loader's", async () => {
    const folder = copyOfFixture("linking/paths");
    expect(await says(folder)).toBe("inner");
    cpSync(join(folder, "other"), join(folder, "early"), { recursive: true });
    expect(await says(folder)).toBe("other");
    rmSync(join(folder, "early"), { recursive: true });
    rmSync(join(folder, "deep"), { recursive: true });
    expect(await says(folder)).toBe("other");
  });

  test("passes over a file that is not a library", async () => {
    const folder = copyOfFixture("linking/paths");
    mkdirSync(join(folder, "early"));
    writeFileSync(join(folder, "early/libinner.dylib"), "version https://git-lfs.github.com/spec/v1");
    expect(await says(folder)).toBe("inner");
  });

  test("counts @executable_path from the real file, not from a symlink to it", async () => {
    const folder = copyOfFixture("linking/paths");
    symlinkSync("bin/main", join(folder, "link"));
    expect((await runFixture(join(folder, "link"))).stdout).toBe("started\ninner\n");
  });
});

describe("a missing library", () => {
  test("halts before any code runs, in each loader's own words", async () => {
    const dyld3 = await runFixture("linking/missing/library");
    expect(dyld3).toMatchObject({ outcome: "aborted", exitCode: 134, stdout: "" });
    expect(dyld3.stderr).toMatch(
      /^dyld\[\d+\]: Library not loaded: @rpath\/libgone.dylib\n {2}Referenced from: <[0-9A-F-]{36}> \S+\/library\n {2}Reason: tried: '\S+\/libgone.dylib' \(no such file\)\n$/,
    );
    expect(dyld3.diagnostics.map(({ code }) => code)).toEqual(["library-not-loaded"]);
    const dyld2 = await runFixture("linking/missing/library", { pipeline: "dyld2" });
    expect(dyld2.stderr).toMatch(
      /^dyld: Library not loaded: @rpath\/libgone.dylib\n {2}Referenced from: \S+\/library\n {2}Reason: image not found\n$/,
    );
  });

  test("is tolerated when the link is weak", async () => {
    expect((await runFixture("linking/missing/weak-library")).stdout).toBe("started\nabsent\n");
  });

  test.each(["DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"])(
    "is found through %s, but only in a mount",
    async (name) => {
      const host = fixturePath("linking/missing/spare");
      expect((await runFixture("linking/missing/library", { env: { [name]: host } })).exitCode).toBe(134);
      const mounts = [{ host, guest: "/opt/lib", writable: false }];
      expect(
        (await runFixture("linking/missing/library", { env: { [name]: "/nowhere:/opt/lib" }, mounts }))
          .stdout,
      ).toBe("started\nspare\n");
    },
  );

  test("names the versioned file that a lost symlink pointed to", async () => {
    const folder = copyOfFixture("linking/missing");
    renameSync(join(folder, "spare/libgone.dylib"), join(folder, "libgone.1.2.dylib"));
    const [finding] = (await runFixture(join(folder, "library"))).diagnostics;
    expect(finding.fix).toContain("Restore the symlink from libgone.dylib to libgone.1.2.dylib");
  });

  test("is found under another letter case on macOS", async () => {
    const folder = copyOfFixture("linking/missing");
    renameSync(join(folder, "spare/libgone.dylib"), join(folder, "LibGone.dylib"));
    expect((await runFixture(join(folder, "library"))).stdout).toBe("started\nspare\n");
  });
});

test("DYLD_LIBRARY_PATH overrides a library that is there, and a fallback does not", async () => {
  const mounts = [{ host: fixturePath("linking/paths/other"), guest: "/opt/lib", writable: false }];
  const says = async (name) =>
    (await runFixture("linking/paths/bin/main", { env: { [name]: "/opt/lib" }, mounts })).stdout;
  expect(await says("DYLD_LIBRARY_PATH")).toBe("started\nother\n");
  expect(await says("DYLD_FALLBACK_LIBRARY_PATH")).toBe("started\ninner\n");
});

test("the slide is a page multiple that the seed decides", async () => {
  const mainAt = async (seed) => Number(linesOf(await runFixture("spine/hello", { seed }), "main at ")[0]);
  const addresses = [await mainAt(1), await mainAt(2), await mainAt(3)];
  expect(await mainAt(1)).toBe(addresses[0]);
  expect(new Set(addresses).size).toBe(3);
  expect(new Set(addresses.map((address) => address % 0x4000)).size).toBe(1);
});
