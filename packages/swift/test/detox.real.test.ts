import { double, foundation, id, loader, none, objcRuntime, ptr } from "@premain/phase/guest";
import { expect, test } from "vitest";
import { realInput } from "../../../scripts/real-inputs.ts";
import { callSwift } from "../src/abi/convention.ts";
import { makeString, string } from "../src/stdlib/string-storage.ts";
import { runAtExit } from "./in-guest.ts";
import { surveyTypes } from "./survey.ts";

const detox = () => realInput("detox", "Detox-ios-framework/Detox.framework");
const swiftTesting = () =>
  realInput(
    "detox",
    "Detox-ios-xcuitest/Products/Release-iphonesimulator/DetoxXCUITestRunner-Runner.app/Frameworks/Testing.framework",
  );

/** One of the image's functions, exported or not. */
function functionNamed(guest, name) {
  const image = loader(guest).images.find((each) => each.name === "Detox");
  const { address, size } = loader(guest).section(image, "__text");
  for (let at = address; at < address + size; at += 16) {
    const symbol = loader(guest).symbolAt(at);
    if (symbol.name === name) return symbol.address;
  }
  throw new Error(`Detox has no ${name}`);
}

/** Hands Detox's Swift code a message as if its server had sent it. */
function* receive(guest, message) {
  const objc = objcRuntime(guest);
  const manager = yield* objc.send(objc.getClass("DTXDetoxManager"), "sharedManager", [], id);
  // Its first stored property.
  const self = guest.memory.load(ptr, manager + 8);
  const receiveAction = functionNamed(guest, "$s5Detox9WebSocketC13receiveAction4jsonySS_tF");
  yield* callSwift(
    guest,
    receiveAction,
    { self },
    [string],
    none,
    makeString(guest, JSON.stringify(message)),
  );
}

/** What DetoxManager.swift has passed on to DetoxSync. */
async function settingsAfter(message, args = []) {
  let settings: object | undefined;
  function* read(guest) {
    if (message) yield* receive(guest, message);
    const objc = objcRuntime(guest);
    const ask = (selector, type) => objc.send(objc.getClass("DTXSyncManager"), selector, [], type);
    settings = {
      blacklist: yield* foundation(guest).toPlain(yield* ask("URLBlacklist", id)),
      seconds: yield* ask("maximumTimerIntervalTrackingDuration", double),
    };
  }
  await runAtExit(detox(), read, { args });
  return settings;
}

const blacklist = ["short", "a pattern that is too long to be a small string: é€"];

test("Detox's Swift code reads its launch arguments", async () => {
  const args = ["-detoxMaxSynchronizedDelay", "250", "-detoxURLBlacklistRegex", JSON.stringify(blacklist)];
  expect(await settingsAfter(undefined, args)).toEqual({ blacklist, seconds: 0.25 });
});

test("its inlined code finds keys in the dictionaries that the model builds", async () => {
  const params = { blacklistURLs: blacklist, maxTimerWait: 2500, unknownSetting: true };
  expect(await settingsAfter({ type: "setSyncSettings", params, messageId: 1 })).toEqual({
    blacklist,
    seconds: 2.5,
  });
});

test("its fatalError gives the file, the line and the interpolated message", async () => {
  const { outcome, stderr } = await runAtExit(detox(), (guest) =>
    receive(guest, { type: "nonsense", messageId: 1 }),
  );
  expect(outcome).toBe("aborted");
  expect(stderr).toContain(
    "Detox/DetoxManager.swift:420: Fatal error: Unknown action type received: nonsense\n",
  );
});

test.each([
  ["Detox", detox, 20],
  ["Swift Testing", swiftTesting, 90],
])("the types of %s have the layouts that its compiler gave them", async (_, path, fewest) => {
  const { outcome, failed, layouts, conformances, names } = await surveyTypes(path());
  expect(outcome).toBe("exited");
  expect(failed).toEqual([]);
  expect(Math.min(layouts.length, conformances, names.length)).toBeGreaterThan(fewest);
  for (const { name, compiler, model } of layouts) expect(model, name).toEqual(compiler);
});
