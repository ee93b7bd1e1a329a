import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkFixture, runFixture } from "../../../fixtures/harness.ts";
import { scratchFolder } from "../../../fixtures/scratch.ts";
import { toolchainPath } from "../../../fixtures/tools/compiler.ts";
import { installedPostgres, realInput } from "../../../scripts/real-inputs.ts";

const errors = async (target, options = {}) =>
  (await checkFixture(target, options)).diagnostics.filter(({ severity }) => severity === "error");

describe("pg_ctl, unmodified", () => {
  const run = (...args) => runFixture(realInput("postgres", "native/bin/pg_ctl"), { args });

  test("prints its version", async () => {
    expect(await run("--version")).toMatchObject({
      stdout: "pg_ctl (PostgreSQL) 18.4\n",
      stderr: "",
      exitCode: 0,
    });
  });

  test("prints its usage", async () => {
    const { stdout, exitCode } = await run("--help");
    expect(stdout).toMatch(
      /^pg_ctl is a utility to initialize, start, stop, or control a PostgreSQL server.\n\nUsage:/,
    );
    expect(stdout).toMatch(/PostgreSQL home page: <https:\/\/www.postgresql.org\/>\n$/);
    expect(exitCode).toBe(0);
  });
});

describe("check", () => {
  test.each([
    ["postgres", "native/bin/pg_ctl"],
    ["7zip", "mac/arm64/7za"],
    ["7zip", "mac/x64/7za"],
    ["detox", "Detox-ios-framework/Detox.framework"],
    ["detox", "Detox-ios-framework/Detox.framework/Frameworks/DetoxSync.framework"],
    ["detox", "Detox-ios-xcuitest/Products/Release-iphonesimulator/DetoxXCUITestRunner-Runner.app"],
    ["detox", "Detox-ios-xcuitest/Products/Release-iphonesimulator/DetoxXCUITestRunnerApp.app"],
    ["libvips", "lib/libvips-cpp.8.18.7.dylib"],
    ["nativescript", "framework/internal/metadata-generator-arm64/bin/objc-metadata-generator"],
    ["tns-ios", "framework/internal/NativeScript.framework"],
    ["fsevents", "fsevents.node"],
    ["node-notifier", "vendor/mac.noindex/terminal-notifier.app"],
  ])("finds no error in %s's %s", async (input, path) => {
    expect(await errors(realInput(input, path))).toEqual([]);
  });

  test("finds no error in sharp, installed beside its libvips", async () => {
    const scope = scratchFolder();
    cpSync(realInput("sharp"), join(scope, "sharp-darwin-arm64"), { recursive: true });
    cpSync(realInput("libvips"), join(scope, "sharp-libvips-darwin-arm64"), { recursive: true });
    expect(await errors(join(scope, "sharp-darwin-arm64/lib/sharp-darwin-arm64-0.35.5.node"))).toEqual([]);
  });

  test("fails Postgres as it is published, and passes it once its symlinks exist, against a real libSystem stub too", async () => {
    const published = await errors(realInput("postgres", "native/bin/postgres"));
    expect([...new Set(published.map(({ code }) => code))]).toEqual(["library-not-loaded"]);
    for (const program of ["postgres", "initdb"]) {
      expect(await errors(installedPostgres(program), { sdk: toolchainPath("lib/zig/libc/darwin") })).toEqual(
        [],
      );
    }
  });
});
