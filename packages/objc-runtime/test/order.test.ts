import { compose } from "@premain/composer";
import { expect, test } from "vitest";
import { checkFixture, fixturePath, runFixture } from "../../../fixtures/harness.ts";

const lines = (text) => text.trimEnd().split("\n");
// The compiler adds a constructor of its own, which registers the destructors.
const namesOf = (initializers) =>
  initializers.map(({ name }) => name).filter((name) => !name.startsWith("__GLOBAL"));

// Images bottom-up; in each, class +load (superclass first), category +load, then constructors.
const BEFORE_MAIN = [
  "+[Base load]",
  "base_constructor",
  "+[Widget load]",
  "+[Button load]",
  "+[Base(Kit) load]",
  "kit_constructor",
  "+[Screen load]",
  "+[Base(App) load]",
  "app_constructor",
];

test.each(["chained", "opcodes"])("three images run in Apple's order, with %s fixups", async (format) => {
  const spans = [];
  const onEvent = (event) => event.type === "begin" && spans.push(event.span);
  const { stdout, initializers } = await runFixture(`objc/order/${format}/main`, { onEvent });
  expect(lines(stdout)).toEqual([
    ...BEFORE_MAIN,
    "main",
    // Widget inherits Base's +initialize, which so runs again.
    "+[Base initialize] for Base",
    "+[Base initialize] for Widget",
    "+[Screen initialize]",
    "origin: Base(App)",
    "app_destructor",
    "kit_destructor",
    "base_destructor",
  ]);
  expect(namesOf(initializers)).toEqual(BEFORE_MAIN);
  expect(spans.filter(({ kind }) => kind === "class-initialize")).toEqual([
    { kind: "class-initialize", name: "+[Base initialize]", image: "libBase.dylib" },
    { kind: "class-initialize", name: "+[Widget initialize]", image: "libBase.dylib" },
    { kind: "class-initialize", name: "+[Screen initialize]", image: "main" },
  ]);
  const steps = ["libSystem_initializer", "libdispatch_init", "_objc_init", "map_images", "load_images"];
  expect([...new Set(spans.map(({ name }) => name))].filter((name) => steps.includes(name))).toEqual(steps);
});

test.each(["chained", "opcodes", "x86_64", "armv7"])("check foretells that order for %s", async (variant) => {
  const { initializers, images } = await checkFixture(`objc/order/${variant}/main`);
  expect(namesOf(initializers)).toEqual(BEFORE_MAIN);
  expect(images[0].objc).toMatchObject({ classes: 2, categories: 1 });
});

test("OBJC_PRINT_LOAD_METHODS logs as objc4 does", async () => {
  const { stderr } = await runFixture("objc/order/chained/main", { env: { OBJC_PRINT_LOAD_METHODS: "YES" } });
  expect(lines(stderr.replace(/objc\[\d+\]: /g, "")).slice(0, 8)).toEqual([
    "LOAD: class 'Base' scheduled for +load",
    "LOAD: +[Base load]",
    "",
    "LOAD: class 'Widget' scheduled for +load",
    "LOAD: class 'Button' scheduled for +load",
    "LOAD: category 'Base(Kit)' scheduled for +load",
    "LOAD: +[Widget load]",
    "",
  ]);
});

test("dlopen inside +load only queues the new +loads, and a bundle's classes and categories come and go", async () => {
  const { stdout } = await runFixture("objc/reentrant/main");
  expect(lines(stdout)).toEqual([
    "+[First load]",
    "plugin_constructor",
    "opened",
    "+[Base load]",
    "+[Plugin load]",
    "+[First(App) load]",
    "+[NSObject(Plugin) load]",
    "Base",
    "+[Late onlyInTheBundle]",
    "Base(Late), class 1",
    "Base, class 0",
    "onlyInTheBundle",
  ]);
});

test("a missing weak superclass takes its subclasses, categories and +loads with it", async () => {
  const loads = ["+[Child load]", "+[Grandchild load]", "+[Child(App) load]", "+[Optional(App) load]"];
  const planned = async (twin) =>
    (await checkFixture(`objc/weak-superclass/${twin}/main`)).initializers.map(({ name }) => name);
  expect((await runFixture("objc/weak-superclass/faulty/main")).stdout).toBe("nil nil nil\n");
  expect(await planned("faulty")).toEqual([]);
  expect(lines((await runFixture("objc/weak-superclass/repaired/main")).stdout)).toEqual([
    ...loads,
    "Child Grandchild Child",
  ]);
  expect(await planned("repaired")).toEqual(loads);
});

test("an image whose tables were not handed over is left alone", async () => {
  const { initializers } = await compose()
    .wrap("objc-runtime", (inner) => ({
      apply: (plan, context) =>
        inner.apply({ ...plan, images: plan.images.filter(({ image }) => image !== 0) }, context),
    }))
    .run(fixturePath("objc/order/chained/main"), { pipeline: "dyld2", profile: true });
  expect(namesOf(initializers)).toEqual(BEFORE_MAIN.filter((name) => !/Screen|App/.test(name)));
});
