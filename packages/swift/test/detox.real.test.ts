import {
  bool,
  double,
  foundation,
  hostFunction,
  id,
  loader,
  long,
  method,
  none,
  objcRuntime,
  ptr,
} from "@premain/phase/guest";
import { expect, test } from "vitest";
import { realInput } from "../../../scripts/real-inputs.ts";
import { callSwift, callSystem, swiftFunction } from "../src/abi/convention.ts";
import { proceed } from "../src/concurrency/executors.ts";
import { asyncFunction } from "../src/concurrency/tasks.ts";
import { tupleType } from "../src/metadata/structural.ts";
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

test("its async code times out, by a second task and a continuation, with an error that bridges", async () => {
  const loadingView = {
    name: "LoadingView",
    superclass: "NSObject",
    methods: () => ({
      "-setNavigationDelegate:": method([], none, () => {}),
      "-isLoading": method([], bool, () => true),
    }),
  };
  let thrown: object | undefined;
  function* waitForPageLoad(guest) {
    const { memory, registers, heap, clock } = guest;
    const objc = objcRuntime(guest);
    const create = (name) => objc.send(objc.getClass(name), "new", [], id);
    const [view, handler, start] = [
      yield* create("LoadingView"),
      yield* create("Detox.WebViewHandler"),
      clock.now(),
    ];
    const caught = swiftFunction([], none, function* (_, { self }) {
      const error = yield* callSystem(
        guest,
        "$s10Foundation22_convertErrorToNSErrorySo0E0Cs0C0_pF",
        [id],
        id,
        self,
      );
      thrown = {
        domain: yield* foundation(guest).textOf(yield* objc.send(error, "domain", [], id)),
        code: yield* objc.send(error, "code", [], long),
        seconds: Math.round((clock.now() - start) / 1e9),
      };
    });
    const body = hostFunction([], none, () => {
      const context = heap.allocate(1024);
      memory.setPointer(context + 8, guest.addFunction("caught", caught));
      registers.setX(0, ptr, view);
      registers.setV(0, double, 3);
      const code = functionNamed(
        guest,
        "$s5Detox14WebViewHandlerC15waitForPageLoad_12timeoutAfterySo05WKWebC0C_SdtYaKF",
      );
      return proceed(guest, { code, context, self: handler });
    });
    const entry = asyncFunction("body", body).bodyTu.create(guest, "body");
    yield* callSystem(
      guest,
      "swift_task_create",
      [long, ptr, ptr, ptr, ptr],
      none,
      0x1000,
      0,
      tupleType(guest, []),
      entry,
      0,
    );
    yield* foundation(guest).mainRunLoop.runUntil(() => thrown !== undefined, start + 10e9);
  }
  const { stop } = await runAtExit(detox(), waitForPageLoad, { classes: [loadingView] });
  expect(stop).toBeUndefined();
  expect(thrown).toEqual({ domain: "Detox.WebViewHandler.WebViewError", code: 0, seconds: 3 });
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
