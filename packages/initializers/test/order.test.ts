import fc from "fast-check";
import { expect, test } from "vitest";
import { checkFixture, runFixture } from "../../../fixtures/harness.ts";
import { linesOf } from "../../../fixtures/scratch.ts";
import { initializationOrder } from "../src/order.ts";

test.each(["chained", "opcodes"])(
  "constructors run bottom-up, and destructors in reverse (%s)",
  async (format) => {
    const report = await runFixture(`linking/graph/${format}`);
    expect(linesOf(report, "init ")).toEqual(["E", "C", "A", "D", "B", "main"]);
    expect(linesOf(report, "term ")).toEqual(["main", "B", "D", "A", "C", "E"]);
  },
);

test("-init runs before constructors, and a library that only an upward link reaches runs after the executable", async () => {
  const report = await runFixture("linking/upward/main");
  expect(linesOf(report).slice(0, 4)).toEqual(["-init Low", "init Low", "init main", "init High"]);
});

test("check lists the initializers that a launch runs", async () => {
  const identify = ({ initializers }) => initializers.map(({ image, kind, name }) => ({ image, kind, name }));
  const launched = identify(await runFixture("linking/upward/main"));
  expect(launched[0]).toEqual({ image: "libLow.dylib", kind: "constructor", name: "routine" });
  expect(identify(await checkFixture("linking/upward/main"))).toEqual(launched);
});

const planOf = (links) => ({
  roots: [0],
  images: links.map((dependencies, index) => ({ path: `/${index}`, dependencies })),
});

test("a delayed library waits, unless an active image links it normally or finds a symbol in it by search", () => {
  const link = (image, delayed = false) => ({ image, kind: "normal", delayed });
  const delayed = [[link(1, true), link(2)], [], []];
  expect(initializationOrder(planOf(delayed), new Map())).toEqual([2, 0]);
  expect(initializationOrder(planOf([delayed[0], [], [link(1)]]), new Map())).toEqual([1, 2, 0]);
  const flatBind = { targetImage: Int32Array.of(1), targetFlags: Uint8Array.of(2) };
  expect(initializationOrder(planOf(delayed), new Map([[2, flatBind]]))).toEqual([1, 2, 0]);
});

test("in any graph, each reachable image runs once, and after its dependencies unless they form a cycle", () => {
  const link = fc.record({
    image: fc.nat(7),
    kind: fc.constantFrom("normal", "weak", "reexport", "upward"),
    delayed: fc.constant(false),
  });
  const graphs = fc.array(fc.array(link, { maxLength: 3 }), { minLength: 8, maxLength: 8 });
  fc.assert(
    fc.property(graphs, (links) => {
      const reach = (from, follows) => {
        const reached = new Set([from]);
        for (const image of reached) for (const next of links[image].filter(follows)) reached.add(next.image);
        return reached;
      };
      const ordering = ({ kind }) => kind !== "upward";
      const order = initializationOrder(planOf(links), new Map());
      expect(order.toSorted()).toEqual([...reach(0, () => true)].sort());
      for (const client of order) {
        for (const { image } of links[client].filter(ordering)) {
          if (!reach(image, ordering).has(client))
            expect(order.indexOf(image)).toBeLessThan(order.indexOf(client));
        }
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
