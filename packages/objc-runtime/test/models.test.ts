import {
  id,
  instanceState,
  int,
  loader,
  long,
  method,
  none,
  objcRuntime,
  unmodelled,
} from "@premain/phase/guest";
import { expect, test } from "vitest";
import { inProcess } from "./in-process.ts";

const library = (name, classes) => ({
  name,
  installNames: [`/System/Library/Frameworks/${name}.framework/${name}`],
  dependencies: ["libobjc"],
  load: () => ({ classes }),
});
const constant = (value) => method([], long, () => value);
const open = (guest, { installNames }) => loader(guest).open(installNames[0]);

test("models are built when needed, and one that dlopen brings extends classes that are in use", async () => {
  const built = [];
  const methods = (name, table) => () => {
    built.push(name);
    return table;
  };
  const shapes = library("Shapes", [
    {
      name: "Shape",
      superclass: "NSObject",
      methods: methods("Shape", { "-sides": constant(0), "-area": constant(1) }),
    },
    { name: "Unused", superclass: "NSObject", methods: methods("Unused", {}) },
    {
      name: "Square",
      superclass: "Shape",
      methods: methods("Square", {
        "-sides": method([], long, function* (guest, self) {
          return (yield* objcRuntime(guest).sendSuper(self, "Square", "sides", [], long)) + 4;
        }),
      }),
    },
  ]);
  const extras = library("Extras", [
    { name: "Shape", category: "Extras", methods: () => ({ "-area": constant(2) }) },
  ]);
  const results = [];
  await inProcess(
    "objc/counting",
    function* (guest) {
      const runtime = objcRuntime(guest);
      results.push(runtime.getClass("Square"));
      yield* open(guest, shapes);
      const square = yield* runtime.send(runtime.getClass("Square"), "new", [], id);
      results.push(
        yield* runtime.send(square, "sides", [], long),
        yield* runtime.send(square, "area", [], long),
      );
      yield* open(guest, extras);
      results.push(
        yield* runtime.send(square, "area", [], long),
        runtime.methodTypes(runtime.classOf(square), "area"),
      );
    },
    [shapes, extras],
  );
  expect(results).toEqual([0, 4, 1, 2, "q16@0:8"]);
  expect(built.sort()).toEqual(["Shape", "Square"]);
});

test("a model turns a placeholder's subclass into a working class", async () => {
  const kit = library("Gadgets", [
    { name: "ZZGadget", superclass: "NSObject", methods: () => ({ "-size": constant(7) }) },
  ]);
  let size: unknown;
  await inProcess(
    "objc/placeholders",
    function* (guest) {
      const runtime = objcRuntime(guest);
      yield* open(guest, kit);
      size = yield* runtime.send(
        yield* runtime.send(runtime.getClass("Gizmo"), "new", [], id),
        "size",
        [],
        long,
      );
    },
    [kit],
  );
  expect(size).toBe(7);
});

test("host state releases what it owns, and weak references end with the object", async () => {
  const holder = instanceState(
    () => ({ held: [] }),
    ({ held }) => held,
  );
  const alive = [];
  await inProcess("objc/counting", function* (guest) {
    const runtime = objcRuntime(guest);
    const [owner, held, immortal] = [1, 2, 3].map(() => runtime.createInstance(runtime.getClass("NSObject")));
    const references = [owner, held, runtime.makeImmortal(immortal)].map((object) => runtime.weak(object));
    holder(guest, owner).held.push(held, immortal, immortal);
    runtime.retain(owner);
    for (let round = 0; round < 2; round++) {
      yield* runtime.release(owner);
      alive.push(references.map((reference) => reference() !== 0));
    }
  });
  expect(alive).toEqual([
    [true, true, true],
    [false, false, true],
  ]);
});

test("a model's retain reaches the program's own -retain before the next -release", async () => {
  const { stdout } = await inProcess("objc/counting", function* (guest) {
    const runtime = objcRuntime(guest);
    yield* runtime.release(runtime.retain(runtime.createInstance(runtime.getClass("Loud"))));
  });
  // The fixture's first comparison shows what happened before main.
  expect(stdout).toMatch(/got "retain release allocWithZone/);
});

test("an initializer that a profile abandons gives up its @synchronized locks", async () => {
  const statuses = [];
  await inProcess(
    "objc/counting",
    function* (guest) {
      const lock = objcRuntime(guest).getClass("NSObject");
      const call = (name, returns) => guest.call(loader(guest).systemSymbol(name), [id], returns, lock);
      function* initializer() {
        yield* call("objc_sync_enter", none);
        unmodelled("something");
      }
      yield* call("objc_sync_enter", none);
      statuses.push(
        yield* guest.attempt({ kind: "constructor", name: "test", image: "counting" }, initializer()),
      );
      statuses.push(yield* call("objc_sync_exit", int), yield* call("objc_sync_exit", int));
    },
    [],
    { profile: true },
  );
  expect(statuses).toEqual([false, 0, -1]);
});
