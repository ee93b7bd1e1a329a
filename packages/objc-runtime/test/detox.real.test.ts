import { expect, test } from "vitest";
import { checkFixture, runFixture } from "../../../fixtures/harness.ts";
import { realInput } from "../../../scripts/real-inputs.ts";

const detox = () => realInput("detox", "Detox-ios-framework/Detox.framework");
const countOf = (initializers, image, kind) =>
  initializers.filter((each) => each.image === image && each.kind === kind).length;

test("check finds Detox's +load methods in the order that a launch runs them", async () => {
  const { initializers } = await checkFixture(detox(), { arch: "arm64" });
  // The sizes of __objc_nlclslist and __objc_nlcatlist.
  expect(
    ["Detox", "DetoxSync"].map((image) =>
      ["class-load", "category-load"].map((kind) => countOf(initializers, image, kind)),
    ),
  ).toEqual([
    [2, 7],
    [3, 19],
  ]);
  const launch = await runFixture(detox(), { profile: true });
  const loads = (list) => list.filter(({ kind }) => kind !== "constructor").map(({ name }) => name);
  expect(loads(launch.initializers)).toEqual(loads(initializers));
});

test("every initializer of Detox and DetoxSync runs to its end", async () => {
  const { outcome, initializers, swizzles, diagnostics } = await runFixture(detox(), { profile: true });
  expect(outcome).toBe("reached-main");
  expect(diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
  expect(initializers.filter(({ complete }) => !complete)).toEqual([]);
  // Its last statement starts DetoxManager, which is written in Swift.
  expect(initializers.map(({ name }) => name)).toContain("detoxConditionalInit");
  expect(swizzles).toContainEqual(
    expect.objectContaining({
      class: "UIViewController",
      selector: "viewWillAppear:",
      with: "__detox_sync__viewWillAppear:",
    }),
  );
});
