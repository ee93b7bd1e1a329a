import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fixturePath } from "../../../fixtures/paths.ts";
import { concat, invert, maxX, maxY, transformPoint } from "../src/model/graphics/geometry.ts";
import { uikitModel } from "../src/model/index.ts";
import { parseVisualFormat } from "../src/model/layout/visual-format.ts";
import { flowLines } from "../src/model/lists/flow-layout.ts";
import { readAssetCatalog } from "../src/model/resources/asset-catalog.ts";
import { autoresize } from "../src/model/views/view-geometry.ts";

const SEEDED = { seed: 1, numRuns: 500 };
const between = (min, max) => fc.integer({ min, max });

test("every method has a parameter for each colon, so that NSInvocation and swizzling see its true signature", () => {
  const wrong = (uikitModel.classes ?? []).flatMap(({ name, methods }) =>
    Object.entries(methods?.() ?? {})
      .filter(
        ([selector, { parameters }]) =>
          parameters.filter(({ encoding }) => encoding !== "...").length !== selector.split(":").length + 1,
      )
      .map(([selector]) => `${name} ${selector}`),
  );
  expect(wrong).toEqual([]);
});

test("autoresizing keeps every part that is not flexible", () => {
  fc.assert(
    fc.property(
      fc.tuple(between(0, 99), between(0, 99), between(0, 99)),
      between(0, 500),
      between(1, 7),
      (parts, growth, flexible) => {
        const before = parts[0] + parts[1] + parts[2];
        const [start, length] = autoresize(parts[0], parts[1], before, before + growth, flexible);
        for (const [index, after] of [start, length, before + growth - start - length].entries()) {
          if (flexible & (1 << index)) expect(after).toBeGreaterThan(parts[index] - 1e-9);
          else expect(after).toBeCloseTo(parts[index]);
        }
      },
    ),
    SEEDED,
  );
});

test("a flow layout keeps items in order, apart and within its width", () => {
  const size = fc.record({ width: between(1, 100), height: between(1, 100) });
  const sizes = fc.oneof(
    fc.array(size),
    fc.tuple(size, between(1, 20)).map(([one, count]) => Array(count).fill(one)),
  );
  fc.assert(
    fc.property(sizes, between(100, 400), between(0, 20), (given, width, gap) => {
      const { frames, height } = flowLines(given, width, gap, gap);
      expect(frames.map((frame) => frame.size)).toEqual(given);
      for (const [index, frame] of frames.entries()) {
        expect(frame.origin.x >= 0 && maxX(frame) <= width + 1e-9 && maxY(frame) <= height).toBe(true);
        const previous = frames[index - 1];
        if (previous)
          expect(
            frame.origin.x >= maxX(previous) + gap - 1e-9 || frame.origin.y >= maxY(previous) + gap,
          ).toBe(true);
      }
    }),
    SEEDED,
  );
});

test("a transform and then its inverse leave a point where it was", () => {
  const entry = between(-9, 9);
  const transform = fc
    .record({ a: entry, b: entry, c: entry, d: entry, tx: entry, ty: entry })
    .filter(({ a, b, c, d }) => a * d !== b * c);
  fc.assert(
    fc.property(transform, entry, entry, (given, x, y) => {
      expect(transformPoint({ x, y }, concat(given, invert(given)))).toEqual({
        x: expect.closeTo(x),
        y: expect.closeTo(y),
      });
    }),
    SEEDED,
  );
});

test("any visual format is parsed, or refused as a syntax error", () => {
  const pieces = fc.array(
    fc.constantFrom("V:", "|", "-", "[a]", "[b(", ")]", "(", ")", ">=", "8", "@", ",", "a"),
    { maxLength: 12 },
  );
  fc.assert(
    fc.property(pieces, (parts) => {
      try {
        const { views } = parseVisualFormat(parts.join(""), (name) => name === "a" || name === "b");
        expect(views.length).toBe(parts.filter((part) => part.startsWith("[")).length);
      } catch (error) {
        expect(error).toBeInstanceOf(SyntaxError);
      }
    }),
    SEEDED,
  );
});

test("a damaged asset catalog is read, or refused with a RangeError", () => {
  const original = readFileSync(fixturePath("uikit/Code.app/Assets.car"));
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.nat(original.length - 1), fc.nat(255)), { minLength: 1, maxLength: 8 }),
      (edits) => {
        const bytes = Uint8Array.from(original);
        for (const [offset, byte] of edits) bytes[offset] = byte;
        try {
          readAssetCatalog(bytes);
        } catch (error) {
          expect(error).toBeInstanceOf(RangeError);
        }
      },
    ),
    { ...SEEDED, numRuns: 3000 },
  );
});
