import { existsSync } from "node:fs";
import { compose } from "@premain/composer";
import { testConformance } from "@premain/composer/conformance";
import { definePhase } from "@premain/phase";
import { hostFunction, hostVariable, int, loader, none } from "@premain/phase/guest";
import { describe, expect, test } from "vitest";
import { fixturePath } from "../../../fixtures/paths.ts";
import { scratchFolder } from "../../../fixtures/scratch.ts";

const hello = fixturePath("spine/hello");
const script = fixturePath("linking/dl/script");
const OPEN_PLUGIN = { args: ["open", "@rpath/plugin.so", "1"] };
const extra = (parts) => definePhase({ name: "extra", needs: ["image-loader"], plan: () => ({}), ...parts });

test("an added phase works unchanged in dyld2, dyld3, check and dlopen", async () => {
  const applied = [];
  const pipeline = compose().insertAfter(
    "fixup",
    extra({
      cacheKey: "1",
      plan({ plans: { "image-loader": loaded }, report }) {
        const names = loaded.images.slice(loaded.first).flatMap(({ name, file }) => (file ? [name] : []));
        report({ code: "seen", severity: "note", message: names.join() });
        return names;
      },
      apply: (names) => void applied.push(names.join()),
    }),
  );
  const cacheDir = scratchFolder();
  const used = [];
  for (const name of ["dyld2", "dyld3", "dyld3"]) {
    const { closure, diagnostics } = await pipeline.run(script, { ...OPEN_PLUGIN, cacheDir, pipeline: name });
    used.push(closure.used);
    expect(applied.splice(0)).toEqual(["script", "plugin.so,libbase.dylib"]);
    expect(diagnostics.map(({ message }) => message)).toEqual(["script", "plugin.so,libbase.dylib"]);
  }
  expect(used).toEqual([false, false, true]);
  expect((await pipeline.check(script)).diagnostics).toContainEqual(
    expect.objectContaining({ code: "seen", message: "script" }),
  );
});

test("an added phase's error fails check, halts a launch, and fails a dlopen", async () => {
  const forbid = (name) =>
    compose().insertBefore(
      "fixup",
      extra({
        plan({ plans, report }) {
          if (plans["image-loader"].images.some((image) => image.name === name))
            report({ code: "forbidden", severity: "error", message: `no ${name}` });
        },
      }),
    );
  expect((await forbid("script").check(script)).outcome).toBe("fails");
  expect(await forbid("script").run(script, { pipeline: "dyld2" })).toMatchObject({
    exitCode: 134,
    stderr: "dyld: no script\n",
  });
  expect((await forbid("plugin.so").run(script, { ...OPEN_PLUGIN, pipeline: "dyld2" })).stdout).toBe(
    "not opened\n",
  );
});

test("a launch goes on without a phase that nothing needs", async () => {
  const pipeline = compose().remove("uikit-lifecycle").remove("objc-runtime");
  expect((await pipeline.run(hello, { pipeline: "dyld2", args: ["4"] })).exitCode).toBe(4);
});

test("a function or a variable can be added to a system library", async () => {
  const pipeline = compose().extendLibrary("libSystem", {
    not_modelled_anywhere: hostFunction([], none, () => {}),
    unmodelled_variable: hostVariable(int, () => 7),
  });
  const status = async (how) =>
    (await pipeline.run(fixturePath("spine/faults"), { pipeline: "dyld2", args: [how] })).exitCode;
  expect([await status("call"), await status("read")]).toEqual([0, 7]);
});

test.each([
  [() => compose().remove("fixups"), /no phase "fixups". There are: macho-parser, image-loader, fixup/],
  [() => compose().remove("fixup"), /"objc-runtime" needs "fixup", which is not in the pipeline/],
  [
    () => compose().insertBefore("image-loader", extra({})),
    /"extra" needs "image-loader", which must come before it/,
  ],
  [() => compose().insertAfter("fixup", extra({ name: "fixup" })), /Two phases are named "fixup"/],
  [
    () => compose().insertAfter("fixup", extra),
    /after "fixup" must have a name, a needs array and a plan function/,
  ],
  [() => compose().extendLibrary("libc", {}), /no system library "libc". There are: libSystem/],
  [
    () => compose().addLibrary({ name: "Kit", installNames: [], dependencies: ["Base"], load: () => ({}) }),
    /"Kit" depends on "Base"/,
  ],
])("a wrong wiring gets a message before anything runs (%#)", async (wire, message) => {
  await expect(async () => wire().run("no such target")).rejects.toThrow(message);
});

describe("the conformance kit", () => {
  test.each(compose().phases.map(({ name }) => name))("passes the built-in %s", async (name) => {
    expect(await testConformance(compose(), name, fixturePath("uikit/Sample.app"))).toEqual([]);
    expect(await testConformance(compose(), name, script, OPEN_PLUGIN)).toEqual([]);
  });

  let calls = 0;
  let lastAddress = 0;
  test.each([
    ["pure", /uses Date.now/, { plan: () => Date.now() > 0 }],
    ["pure", /uses fs.existsSync/, { plan: () => existsSync("/") }],
    ["pure", /uses process.env/, { plan: () => process.env.NO_SUCH_VARIABLE }],
    ["pure", /two results/, { plan: () => calls++ }],
    [
      "pure",
      /changes its context/,
      { plan: ({ plans }) => Object.assign(plans["image-loader"], { mine: 1 }) && 0 },
    ],
    ["serializable", /not plain data/, { plan: () => ({ later: () => 1 }) }],
    ["serializable", /not plain data/, { plan: () => new (class Table {})() }],
    [
      "slide-independent",
      /apply changes a plan/,
      { apply: (plan, { guest }) => void Object.assign(plan, { at: loader(guest).image(0).address }) },
    ],
    [
      "slide-independent",
      /different plans/,
      {
        plan: () => lastAddress,
        apply(_, { guest }) {
          lastAddress = loader(guest).image(0).address;
        },
      },
    ],
  ])("catches a phase that is not %s: %s", async (rule, message, parts) => {
    const violations = await testConformance(compose().insertAfter("fixup", extra(parts)), "extra", hello);
    expect(violations).toContainEqual({ rule, message: expect.stringMatching(message) });
  });
});
