import { expect, test } from "vitest";
import { checkFixture, runFixture } from "../../../fixtures/harness.ts";

const printed = async (variable, pipeline, name = "profile/earlier/Shop.app", env = {}) =>
  (await runFixture(name, { pipeline, env: { [`DYLD_PRINT_${variable}`]: "1", ...env } })).stderr;
const TIME = String.raw`(?:[ \d]{3}\.\d\d milliseconds|\d+\.\d seconds) \(\d+\.\d%\)`;

test.each([
  ["dyld2", "dyld: loaded: "],
  ["dyld3", "dyld: "],
])("DYLD_PRINT_LIBRARIES lists images in load order in %s", async (pipeline, prefix) => {
  const lines = (await printed("LIBRARIES", pipeline)).split("\n");
  expect(lines[0]).toMatch(new RegExp(`^${prefix}<[\\dA-F-]{36}> /.*/Shop.app/Shop$`));
  expect(lines[1]).toMatch(/Kit.framework\/Kit$/);
  expect(lines).toContain(`${prefix}/usr/lib/libSystem.B.dylib`);
});

test("DYLD_PRINT_INITIALIZERS prints before a call in dyld2, and after it in dyld3", async () => {
  expect(await printed("INITIALIZERS", "dyld2")).toMatch(
    /^dyld: calling initializer function 0x[\da-f]+ in \/.*\/Shop\n$/,
  );
  expect(await printed("INITIALIZERS", "dyld3")).toMatch(
    /^dyld: called initialzer 0x[\da-f]+ in \/.*\/Shop\n$/,
  );
  expect(await printed("INITIALIZERS", "dyld2", undefined, { BEFORE_MAIN: "exit" })).toContain(
    "calling initializer",
  );
  expect(await printed("INITIALIZERS", "dyld3", undefined, { BEFORE_MAIN: "exit" })).toBe("");
});

test.each(["dyld2", "dyld3"])(
  "DYLD_PRINT_STATISTICS has dyld's layout in %s, and says whose time it is",
  async (pipeline) => {
    const lines = [
      `Total pre-main time: ${TIME}`,
      ...["dylib loading", "rebase/binding", "ObjC setup", "initializer"].map(
        (part) => `${part.padStart(22)} time: ${TIME}`,
      ),
      " {11}slowest intializers :",
      `(?:.{30} : ${TIME}\n)*`,
      "premain: .*not a device's\n",
    ];
    expect(await printed("STATISTICS", pipeline)).toMatch(new RegExp(`^${lines.join("\n")}$`));
    expect(await printed("STATISTICS", pipeline, undefined, { BEFORE_MAIN: "crash" })).toBe("");
  },
);

test("DYLD_PRINT_STATISTICS_DETAILS counts what was loaded", async () => {
  const { images } = await checkFixture("profile/earlier/Shop.app");
  const total = (kind) => images.reduce((sum, { fixups }) => sum + (fixups?.[kind] ?? 0), 0);
  const text = await printed("STATISTICS_DETAILS", "dyld2");
  expect(text).toContain(
    `  total images loaded:  ${images.length} (${images.length - 2} from dyld shared cache)\n`,
  );
  expect(text).toContain(`  total rebase fixups:  ${total("rebases")}\n`);
  expect(text).toContain(`  total binding fixups: ${total("binds")}\n`);
});

test("run and check give C++ names as the source has them", async () => {
  for (const report of [await runFixture("profile/calls"), await checkFixture("profile/calls")])
    expect(report.initializers[0].name).toBe("shop::sorts()");
});
