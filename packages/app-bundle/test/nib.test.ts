import { isNibObject, nibGeometry, readNib } from "@premain/app-bundle/nib";
import { isInputError } from "@premain/phase";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { caseCount } from "../../../fixtures/damage.ts";
import { homeView } from "../../../fixtures/src/uikit/interfaces/nibs.ts";
import {
  Archived,
  Geometry,
  writeKeyedArchive,
  writeNibArchive,
} from "../../../fixtures/src/uikit/nib-writer.ts";

/** The tree that both a written value and what is read back reduce to. */
function outline(value) {
  if (Array.isArray(value)) return { items: value.map(outline) };
  if (value instanceof Archived) return { [value.className]: outline(new Map(Object.entries(value.fields))) };
  if (value instanceof Map)
    return Object.fromEntries([...value].map(([key, member]) => [key, outline(member)]));
  if (value instanceof Uint8Array) return [...value];
  if (!isNibObject(value)) return value;
  return value.className === "NSArray" ? outline(value.items) : { [value.className]: outline(value.fields) };
}

const { object: objects } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      fc.constant(null),
      fc.boolean(),
      fc.integer(),
      fc.integer().map((whole) => whole + 0.5),
      fc.string({ unit: "grapheme" }),
      fc.uint8Array({ maxLength: 300, size: "max" }),
    ),
    fc.array(tie("object"), { maxLength: 3 }),
    tie("object"),
  ),
  object: fc
    .tuple(
      fc.constantFrom("UIView", "UILabel"),
      fc.dictionary(fc.stringMatching(/^UI[A-Za-z]{1,9}$/), tie("value"), { maxKeys: 4 }),
    )
    .map(([name, fields]) => new Archived(name, fields)),
}));

describe.each([
  ["NIBArchive", writeNibArchive],
  ["keyed archive", writeKeyedArchive],
])("%s", (_format, write) => {
  test("gives back any tree of objects", () => {
    fc.assert(
      fc.property(objects, (object) => {
        expect(outline(readNib(write(new Archived("NSObject", { object }))).fields.get("object"))).toEqual(
          outline(object),
        );
      }),
      { seed: 1 },
    );
  });

  test("keeps cycles, dictionaries and geometry", () => {
    const view = new Archived("UIView", {
      UIBounds: new Geometry(0, -1.5, 320, 1e-7),
      table: new Map([["key", "value"]]),
    });
    view.fields.itself = view;
    const read = readNib(write(new Archived("NSObject", { view }))).fields.get("view");
    expect(read.fields.get("itself")).toBe(read);
    expect(read.fields.get("table").items).toEqual(["key", "value"]);
    expect(nibGeometry(read.fields.get("UIBounds"))).toEqual([0, -1.5, 320, 1e-7]);
  });

  test("a damaged file is read, or refused in one line", () => {
    const original = write(homeView());
    const edits = fc.array(fc.tuple(fc.nat(original.length - 1), fc.nat(255)), { maxLength: 6 });
    fc.assert(
      fc.property(edits, fc.option(fc.nat(original.length), { freq: 2 }), (changes, length) => {
        const bytes = Uint8Array.from(original);
        for (const [offset, byte] of changes) bytes[offset] = byte;
        try {
          readNib(bytes.subarray(0, length ?? undefined));
        } catch (error) {
          expect(isInputError(error) && error.message).toMatch(/^malformed nib: [^\n]+$/);
        }
      }),
      { seed: 1, numRuns: caseCount(1500) },
    );
  });
});

test("packed geometry can be in single precision", () => {
  expect(nibGeometry(Uint8Array.of(6, ...new Uint8Array(Float32Array.of(160, 0.5).buffer)))).toEqual([
    160, 0.5,
  ]);
});

test("a false count is refused before anything is allocated for it", () => {
  const bytes = writeNibArchive(homeView());
  new DataView(bytes.buffer).setUint32(18, 0xffffffff, true);
  expect(() => readNib(bytes)).toThrow(/malformed nib: the table of objects/);
});
