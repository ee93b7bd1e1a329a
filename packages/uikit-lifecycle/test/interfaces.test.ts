import { expect, test } from "vitest";
import { runFixture } from "../../../fixtures/harness.ts";
import { appWith, findings, frameOf, INTERFACES, launch, linesOf, textsOf, viewsOf } from "./apps.ts";

test("a storyboard's objects are initialized, connected and awakened, and its views wait until they are needed", async () => {
  const report = await runFixture(INTERFACES, { args: ["NibDelegate"] });
  expect(linesOf(report)).toEqual([
    "home initWithCoder:",
    "home awakeFromNib outlet 0 storyboard 1 in navigation 1",
    "didFinishLaunching root UINavigationController",
    "applicationDidBecomeActive: key 1",
    "badge initWithCoder: tag 300 alpha 0.5 count 0",
    "badge awakeFromNib count 7 radius 4.5",
    "home prepareForSegue: embed PanelController",
    "panel viewDidLoad in HomeController",
    "home viewDidLoad Grüße 21, Start, 1 child, 1 constraint",
    "home go: Go",
  ]);
  expect(report.stderr).toContain("Failed to set (noSuchKey) user defined inspected property on (UILabel)");
  expect(findings(report)).toEqual([]);
  expect(textsOf(report)).toEqual(["Grüße", "Go", "Embedded", "Home"]);
  const views = viewsOf(report);
  // The nib is 320 points wide, and the label's width is flexible.
  expect(frameOf(views.find(({ text }) => text === "Grüße"))).toEqual([20, 100, 393 - 40, 30]);
  expect(frameOf(views.find(({ controller }) => controller === "PanelController"))).toEqual([0, 0, 200, 100]);
});

test("a segue pushes a table whose cells come from its prototype", async () => {
  const report = await launch(INTERFACES, "NibDelegate", { events: ["memory-warning"] });
  expect(linesOf(report).slice(-3)).toEqual([
    "home prepareForSegue: list ListController",
    "list row 0 Prototype",
    "list row 1 Prototype",
  ]);
});

test("a static table shows its archived cells", async () => {
  expect(textsOf(await launch(INTERFACES, "NibDelegate settings"))).toEqual(["General", "Wi-Fi", "Sound"]);
});

test("a main nib in a keyed archive supplies the delegate and the window, and a controller finds its own nib", async () => {
  const report = await launch(appWith(INTERFACES, { NSMainNibFile: "MainWindow" }), "");
  expect(linesOf(report).slice(0, 2)).toEqual([
    "panel viewDidLoad in (null)",
    "didFinishLaunching root PanelController",
  ]);
  expect(textsOf(report)).toEqual(["From its own nib"]);
  expect(frameOf(report.windows?.[0])).toEqual([0, 0, 393, 852]);
});

test("a tab can be a reference to a scene of another storyboard", async () => {
  const report = await launch(appWith(INTERFACES, { UIMainStoryboardFile: "Tabs" }), "NibDelegate");
  expect(linesOf(report)).toContain("panel viewDidLoad in UITabBarController");
  expect(textsOf(report)).toEqual(["Embedded"]);
});
