import { describe, expect, test } from "vitest";
import { MachO, readObjc } from "../src/index.ts";
import { Editor, imageOf, offsetOf, rebaseRows } from "./images.ts";

const names = (records) => records.map(({ name }) => name);

describe.each(["relative", "armv7", "fixed-address"])("shapes.m as %s", (name) => {
  const image = imageOf(`objc/${name}`);
  const objc = readObjc(image);
  const [shape, square] = objc.classes();

  test("has its classes", () => {
    expect(names(objc.classes())).toEqual(["Shape", "Square"]);
    expect(names(objc.classes("nlclslist"))).toEqual(["Shape"]);
    expect(shape.superclass).toMatchObject({ symbol: "_OBJC_CLASS_$_NSObject" });
    expect(square.superclass).toBe(shape.offset);
    expect([shape.isMetaclass, shape.metaclass.isMetaclass, shape.isRoot, shape.swift]).toEqual([
      false,
      true,
      false,
      undefined,
    ]);
    expect([shape.instanceStart, shape.instanceSize]).toEqual([image.pointerSize, image.pointerSize + 8]);
  });

  test("has methods at the addresses of their symbols", () => {
    const thumb = image.arch === "armv7" ? 1 : 0;
    const method = (selector, sign) => ({
      name: selector,
      implementation: offsetOf(image, `${sign}[Shape ${selector}]`) + thumb,
    });
    expect(shape.methods).toMatchObject([method("draw", "-"), method("area", "-")]);
    expect(shape.classMethods).toMatchObject([method("load", "+"), method("count", "+")]);
    expect(shape.methods[0].types).toBe(image.pointerSize === 8 ? "v16@0:8" : "v8@0:4");
  });

  test("has ivars, properties and protocols", () => {
    expect(shape.ivars).toEqual([
      { name: "_tag", type: "c", offset: image.pointerSize, size: 1, alignment: 1 },
      { name: "_area", type: "i", offset: image.pointerSize + 4, size: 4, alignment: 4 },
    ]);
    expect(shape.properties).toEqual([{ name: "area", attributes: "Ti,R,N,V_area" }]);
    expect(names(shape.classProperties)).toEqual(["count"]);
    const [drawing] = objc.protocols();
    expect(shape.protocols).toEqual([drawing.offset]);
    expect([drawing.name, names(drawing.methods), names(drawing.optionalClassMethods)]).toEqual([
      "Drawing",
      ["draw"],
      ["sides"],
    ]);
  });

  test("has a category and references", () => {
    const [category] = objc.categories("nlcatlist");
    expect([category.name, category.target.symbol, names(category.methods)]).toEqual([
      "Measuring",
      "_OBJC_CLASS_$_NSObject",
      ["measure:"],
    ]);
    const targets = (list) => objc.references(list).map(({ target }) => target);
    expect(["classrefs", "superrefs", "protorefs"].map(targets)).toEqual([
      [shape.offset],
      [square.offset],
      shape.protocols,
    ]);
    expect(objc.selectorReferences().map(({ target }) => target)).toEqual(
      expect.arrayContaining(["draw", "count"]),
    );
  });
});

test("a loader can supply the pointers, and the data pointer's low bits mark Swift", () => {
  const image = imageOf("objc/relative");
  const own = new Map(rebaseRows(image).map(({ offset, target }) => [offset, Number(target)]));
  const shape = offsetOf(image, "_OBJC_CLASS_$_Shape");
  own.set(shape + 32, own.get(shape + 32) + 2);
  const [record] = readObjc(image, (offset) =>
    offset === shape + 8 ? "elsewhere" : own.get(offset),
  ).classes();
  expect([record.name, record.superclass, record.swift]).toEqual(["Shape", "elsewhere", "stable"]);
});

test("categories on Swift stubs are a list of their own", () => {
  const bytes = Buffer.from(imageOf("objc/relative").bytes);
  bytes.write("__objc_catlist2", bytes.indexOf("__objc_catlist"));
  const objc = readObjc(new MachO(bytes));
  expect([names(objc.categories()), names(objc.categories("catlist2"))]).toEqual([[], ["Measuring"]]);
});

test("encrypted names are never shown as text", () => {
  const { image } = new Editor("objc/armv7").setIn("LC_ENCRYPTION_INFO", 16, 1);
  expect(readObjc(image).classes()[0].name).toMatch(/^<encrypted 0x[\da-f]+>$/);
});

test("an image without Objective-C has no metadata", () => {
  expect(readObjc(imageOf("main"))).toBeUndefined();
});
