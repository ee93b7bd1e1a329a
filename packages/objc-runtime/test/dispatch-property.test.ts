import { hostFunction, loader, long, objcRuntime, ptr } from "@premain/phase/guest";
import fc from "fast-check";
import { expect, test } from "vitest";
import { splitSignature } from "../src/runtime/encodings.ts";
import { inProcess } from "./in-process.ts";

const CLASSES = 6;
const SELECTORS = 24;
const step = fc.record({
  action: fc.constantFrom("send", "send", "send", "add", "replace", "exchange"),
  cls: fc.nat(CLASSES - 1),
  selector: fc.nat(SELECTORS - 1),
  other: fc.nat(SELECTORS - 1),
});
const scenario = fc.record({
  parents: fc.array(fc.nat(), { minLength: CLASSES, maxLength: CLASSES }),
  steps: fc.array(step, { minLength: 150, maxLength: 300 }),
});

test("cached sends agree with a plain walk up the hierarchy, whatever is added or swizzled between them", async () => {
  const mismatches = [];
  let sends = 0;
  const report = await inProcess("objc/counting", function* (guest) {
    const runtime = objcRuntime(guest);
    const call = (name, ...args) =>
      guest.call(
        loader(guest).systemSymbol(name),
        args.map(() => ptr),
        ptr,
        ...args,
      );
    const selectors = Array.from({ length: SELECTORS }, (_, index) => runtime.selector(`selector${index}`));
    let serial = 0;
    const newMethod = () => {
      const value = ++serial;
      return {
        value,
        imp: guest.addFunction(
          `method ${value}`,
          hostFunction([], long, () => value),
        ),
      };
    };

    for (const [run, { parents, steps }] of fc.sample(scenario, { seed: 1, numRuns: 25 }).entries()) {
      const classes = [];
      for (let index = 0; index < CLASSES; index++) {
        const parent = classes[parents[index] % index];
        const name = guest.heap.allocateString(`Class${run}_${index}`);
        const address = yield* call(
          "objc_allocateClassPair",
          parent?.address ?? runtime.getClass("NSObject"),
          name,
          0,
        );
        yield* call("objc_registerClassPair", address);
        classes.push({ address, parent, methods: new Map(), instance: runtime.createInstance(address) });
      }
      const find = (cls, selector) => cls && (cls.methods.get(selector) ?? find(cls.parent, selector));

      for (const { action, ...picks } of steps) {
        const cls = classes[picks.cls];
        const [selector, other] = [selectors[picks.selector], selectors[picks.other]];
        const [first, second] = [find(cls, selector), find(cls, other)];
        if (action === "send" && first) {
          sends++;
          const result = yield* call("objc_msgSend", cls.instance, selector);
          if (result !== first.value) mismatches.push({ run, picks, result, expected: first.value });
        } else if (action === "exchange" && first && second) {
          const handle = yield* call("class_getInstanceMethod", cls.address, selector);
          yield* call(
            "method_exchangeImplementations",
            handle,
            yield* call("class_getInstanceMethod", cls.address, other),
          );
          [first.value, second.value] = [second.value, first.value];
        } else if (action !== "exchange") {
          const { value, imp } = newMethod();
          yield* call(
            action === "replace" ? "class_replaceMethod" : "class_addMethod",
            cls.address,
            selector,
            imp,
            0,
          );
          if (action === "replace" || !cls.methods.has(selector)) cls.methods.set(selector, { value });
        }
      }
    }
  });
  expect(report.exitCode).toBe(0);
  expect(sends).toBeGreaterThan(1000);
  expect(mismatches).toEqual([]);
});

test("a signature splits into the types that it was joined from", () => {
  const { type } = fc.letrec((tie) => ({
    type: fc.oneof(
      { depthSize: "small" },
      fc.constantFrom(
        "c",
        "i",
        "q",
        "d",
        "B",
        "*",
        "@",
        "@?",
        "#",
        ":",
        "r*",
        '@"NSArray"',
        "^v",
        "^?",
        "@?<v@?i>",
      ),
      tie("type").map((inner) => `^${inner}`),
      fc.tuple(fc.nat(99), tie("type")).map(([count, inner]) => `[${count}${inner}]`),
      fc.array(tie("type"), { maxLength: 3 }).map((fields) => `{Name2=${fields.join("")}b3}`),
      fc.array(tie("type"), { maxLength: 3 }).map((fields) => `(?=${fields.join("")})`),
    ),
  }));
  fc.assert(
    fc.property(fc.array(fc.tuple(type, fc.nat(200))), (parts) => {
      expect(splitSignature(parts.flat().join(""))).toEqual(parts.map(([encoding]) => encoding));
    }),
    { seed: 1 },
  );
});
