import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runFixture } from "../../../fixtures/harness.ts";
import { linesOf, scratchFolder } from "../../../fixtures/scratch.ts";
import { installedPostgres, realInput } from "../../../scripts/real-inputs.ts";

function filesIn(folder) {
  const names = readdirSync(folder, { recursive: true }).sort();
  const read = (path) => (statSync(path).isFile() ? readFileSync(path, "base64") : "a folder");
  return Object.fromEntries(names.map((name) => [name, read(join(folder, name))]));
}

/** A folder with `input` to compress, and the macOS 7za and its Linux twin set to work there. */
function workshop() {
  const folder = scratchFolder();
  mkdirSync(join(folder, "input/nested/empty"), { recursive: true });
  const squares = Array.from({ length: 30_000 }, (_, index) => `${index} squared is ${index * index}\n`);
  writeFileSync(join(folder, "input/squares.txt"), squares.join(""));
  writeFileSync(join(folder, "input/nested/日本語 name.txt"), "text");
  const twinPath = join(folder, "twin");
  cpSync(realInput("7zip", `linux/${process.arch}/7za`), twinPath);
  chmodSync(twinPath, 0o755);
  const twin = (...args) => execFileSync(twinPath, args, { cwd: folder, env: { LC_ALL: "C.UTF-8" } });
  const mac = async (...args) => {
    let threads = 0;
    const report = await runFixture(realInput("7zip", "mac/arm64/7za"), {
      args,
      pipeline: "dyld2",
      mounts: [{ host: folder, writable: true }],
      workingDirectory: folder,
      onEvent(event) {
        if (event.type === "work" && event.kind === "thread") threads++;
      },
    });
    return { ...report, threads };
  };
  return { folder, twin, mac };
}

test.each([
  ["a.7z", []],
  ["encrypted.7z", ["-psecret", "-m0=bzip2"]],
  ["a.zip", []],
])("7za makes %s with threads, and both it and its twin extract it", async (archive, options) => {
  const { folder, twin, mac } = workshop();
  const made = await mac("a", "-mmt=4", ...options, archive, "input");
  expect(made.stdout).toContain("Everything is Ok");
  expect(made.exitCode).toBe(0);
  expect(made.threads).toBeGreaterThan(0);

  const password = options.filter((option) => option.startsWith("-p"));
  twin("x", ...password, "-oby-twin", archive);
  expect((await mac("x", "-mmt=4", ...password, "-oby-mac", archive)).exitCode).toBe(0);
  const original = filesIn(join(folder, "input"));
  expect(filesIn(join(folder, "by-twin/input"))).toEqual(original);
  expect(filesIn(join(folder, "by-mac/input"))).toEqual(original);
});

test("7za reports a bad command through a C++ exception", async () => {
  const { stderr, exitCode } = await workshop().mac("frobnicate");
  expect(stderr).toContain("Unsupported command:\nfrobnicate");
  expect(exitCode).toBe(7);
});

test.each(["sv", "de", "cs"])("Postgres's ICU sorts for the locale %s as Node's does", async (locale) => {
  const words = ["zebra", "ängel", "apa", "Öl", "chata", "hrad", "cukr", "Ost"];
  const libraries = join(installedPostgres(""), "../lib");
  const report = await runFixture("cxx/collate", {
    args: [join(libraries, "libicui18n.77.1.dylib"), locale, ...words],
    mounts: [{ host: libraries, writable: false }],
  });
  expect(linesOf(report)).toEqual(words.toSorted(new Intl.Collator(locale).compare));
});
