import { expect, test } from "vitest";
import { checkFixture, runFixture } from "../../../fixtures/harness.ts";

const findings = ({ diagnostics }) => diagnostics.filter(({ severity }) => severity !== "note");

test.each(["duplicate-class", "category-clash", "archived-category", "load-order", "swift"])(
  "the repaired %s has no finding",
  async (name) => {
    const report = await runFixture(`objc/${name}/repaired/main`);
    expect(report).toMatchObject({ exitCode: 0, stderr: "" });
    expect([...findings(report), ...findings(await checkFixture(`objc/${name}/repaired/main`))]).toEqual([]);
  },
);

test("classes in two images give one warning, and both copies work", async () => {
  const [finding, ...others] = findings(await checkFixture("objc/duplicate-class/faulty/main"));
  expect(others).toEqual([]);
  expect(finding).toMatchObject({ code: "duplicate-class", severity: "warning" });
  expect(finding.cause).toContain("libKit.dylib and main both define Shared, AlsoShared");

  const { stdout, stderr } = await runFixture("objc/duplicate-class/faulty/main");
  expect(stdout).toBe("one class: 0, the name finds the library's: 1\n");
  expect(stderr).toMatch(
    /^objc\[\d+\]: Class Shared is implemented in both \S+libKit.dylib \(0x\w+\) and \S+main \(0x\w+\)\. This may cause spurious casting failures/,
  );
});

test("an older system words that complaint differently", async () => {
  const { stderr } = await runFixture("objc/duplicate-class/faulty/main", { os: 14 << 16 });
  expect(stderr).toContain("One of the two will be used. Which one is undefined.");
});

test("clashing categories are named with the one that really wins", async () => {
  expect(findings(await checkFixture("objc/category-clash/faulty/main"))).toMatchObject([
    {
      code: "category-clash",
      severity: "warning",
      message:
        "NSObject(Kit) in libKit.dylib and NSObject(App) in main both define -[NSObject shuffle]. NSObject(App) in main wins.",
    },
  ]);
  expect((await runFixture("objc/category-clash/faulty/main")).stdout).toBe("App\n");
});

test("a category that the linker dropped is an unrecognized selector", async () => {
  const report = await runFixture("objc/archived-category/faulty/main");
  expect(report.exitCode).toBe(134);
  expect(findings(report)).toMatchObject([
    {
      code: "unrecognized-selector",
      severity: "error",
      message: expect.stringMatching(/^-\[Person greet\]: unrecognized selector sent to instance 0x/),
      fix: expect.stringContaining("-ObjC"),
    },
  ]);
});

test("a +load that needs a category's +load crashes, and is named although the image is stripped", async () => {
  const report = await runFixture("objc/load-order/faulty/main");
  expect(report).toMatchObject({ exitCode: 139, stdout: "early\n" });
  expect(findings(report)).toMatchObject([
    { code: "initializer-crash", cause: expect.stringContaining("+[Early load]") },
  ]);
  expect(report.stop.threads[0].backtrace[0]).toMatch(/^\+\[Reader load\] \+ \d+/);
});

test("a category's +load on a Swift class aborts before main", async () => {
  const finding = {
    code: "swift-category-load",
    severity: "error",
    message: expect.stringContaining("Category Setup on Swift class App.Fixed has +load method."),
  };
  expect(findings(await checkFixture("objc/swift/faulty/main"))).toMatchObject([finding]);
  const report = await runFixture("objc/swift/faulty/main");
  expect(report).toMatchObject({ exitCode: 134, stdout: "" });
  expect(findings(report)).toMatchObject([finding]);
});

test("on a system class, a dropped category is certain only with a vendor's prefix", async () => {
  const prefixed = await runFixture("objc/string-category");
  expect(prefixed.exitCode).toBe(134);
  expect(findings(prefixed)).toMatchObject([
    { code: "unrecognized-selector", message: expect.stringContaining("kit_shout]") },
  ]);

  const plain = await runFixture("objc/string-category", { args: ["plain"] });
  expect(findings(plain)).toMatchObject([{ code: "unmodelled" }]);
  expect(plain.diagnostics).toContainEqual(
    expect.objectContaining({ code: "assumed", message: expect.stringContaining("-ObjC") }),
  );
});
