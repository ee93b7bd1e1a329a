import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { NEWEST_OS } from "@premain/phase";
import { describe, expect, test } from "vitest";
import { REAL_INPUTS, realInput } from "../../../scripts/real-inputs.ts";
import { MachO, readObjc, slices } from "../src/index.ts";
import { examineImage, machoParser } from "../src/phase/index.ts";
import { expectToMatchLlvm } from "./llvm.ts";
import { imagesUnder } from "./walk.ts";

const files = {
  stat: (path) => ({ kind: "file", realPath: path }),
  read(path) {
    try {
      return readFileSync(path);
    } catch {
      return undefined;
    }
  },
};

/** What `check` says of one slice by itself. */
function findings(path, bytes, image) {
  if (image.header.fileType === "execute") {
    const found = [];
    const options = { purpose: "check", executable: path, arch: image.arch };
    machoParser().plan({
      options,
      files,
      batch: { kind: "launch" },
      report: (finding) => found.push(finding),
    });
    return found;
  }
  const [{ platform, minimumOs }] = image.buildVersions;
  const exec = { file: { arch: image.arch, platform }, os: { oldest: minimumOs, newest: NEWEST_OS } };
  return examineImage(bytes, { path, exec, purpose: "check", dlopen: true, files }).faults;
}

describe.each(Object.keys(REAL_INPUTS).filter((input) => !input.endsWith("-linux")))("%s", (input) => {
  const names = imagesUnder(realInput(input)).map((path) => relative(realInput(input), path));

  test.each(names)("%s reads as LLVM reads it, and has no error", (name) => {
    const path = realInput(input, name);
    expectToMatchLlvm(path);
    const bytes = readFileSync(path);
    const images = slices(bytes).map((slice) => new MachO(slice.bytes));
    const loadable = images.filter(({ header }) => header.fileType !== "dsym");
    expect(
      loadable
        .flatMap((image) => findings(path, bytes, image))
        .filter(({ severity }) => severity === "error"),
    ).toEqual([]);
  });
});

test("DetoxSync's methods are the ones that its symbol table names", () => {
  const path = realInput(
    "detox",
    "Detox-ios-framework/Detox.framework/Frameworks/DetoxSync.framework/DetoxSync",
  );
  const image = new MachO(slices(readFileSync(path)).find(({ arch }) => arch === "arm64").bytes);
  const named = new Set(execFileSync("llvm-nm-19", ["--arch=arm64", path], { encoding: "utf8" }).split("\n"));
  const objc = readObjc(image);
  const lines = objc.classes().flatMap((record) =>
    [
      ["-", record.methods],
      ["+", record.classMethods],
    ].flatMap(([sign, methods]) =>
      methods.map(
        ({ name, implementation }) =>
          `${implementation.toString(16).padStart(16, "0")} t ${sign}[${record.name} ${name}]`,
      ),
    ),
  );
  expect(lines.length).toBeGreaterThan(100);
  expect(lines.filter((line) => !named.has(line))).toEqual([]);
  expect([objc.count("nlclslist"), objc.count("nlcatlist")]).toEqual([3, 19]);
});
