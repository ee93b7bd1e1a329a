import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { lazyBindAt, pointerAuthentication, SpecialOrdinal } from "../src/index.ts";
import {
  assemble,
  bindRows,
  cString,
  imageOf,
  offsetOf,
  preboundPowerPc,
  rebaseRows,
  uleb,
  viewOf,
  withDyldInfo,
  words,
} from "./images.ts";

describe.each([
  ["chained-64", "chained", ["64"]],
  ["chained-64-offset", "chained", ["64_OFFSET"]],
  ["chained-lld", "chained", ["64"]],
  ["chained-arm64e", "chained", ["ARM64E"]],
  ["chained-arm64e-24", "chained", ["ARM64E_USERLAND24"]],
  ["chained-32", "chained", ["32"]],
  ["threaded-arm64e", "opcodes", ["ARM64E"]],
  ["opcodes-arm64", "opcodes", []],
  ["opcodes-x86_64", "opcodes", []],
  ["opcodes-armv7", "opcodes", []],
  ["classic-x86_64", "classic", []],
  ["classic-i386", "classic", []],
])("pointers.c linked as %s", (name, format, pointerFormats) => {
  const image = imageOf(`pointers/${name}`);
  const at = (rows, symbol, extra = 0) =>
    rows.findLast(({ offset }) => offset === offsetOf(image, symbol) + extra);

  test("is in that format", () => {
    expect(image.fixups).toMatchObject({ format, pointerFormats });
  });

  test("rebases each pointer to what the source says", () => {
    const rebases = rebaseRows(image);
    const table = BigInt(offsetOf(image, "_own_table"));
    expect(at(rebases, "_to_own").target).toBe(table);
    expect(at(rebases, "_into_own").target).toBe(table + 40n);
    for (let index = 0; index < 20; index++)
      expect(at(rebases, "_in_a_row", index * image.pointerSize).target).toBe(table + 1n);
    const thumb = image.arch === "armv7" ? 1 : 0;
    expect(at(rebases, "_to_own_function").target).toBe(BigInt(offsetOf(image, "_own_function") + thumb));
  });

  test("binds each pointer to what the source says", () => {
    const binds = bindRows(image);
    const table = { name: "_imported_table", ordinal: 1, weakImport: false, kind: "regular" };
    expect(at(binds, "_to_import")).toMatchObject({ ...table, addend: 0n });
    expect(at(binds, "_into_import")).toMatchObject({ ...table, addend: 24n });
    expect(at(binds, "_far_into_import")).toMatchObject({ ...table, addend: 0x1000n });
    expect(at(binds, "_before_import")).toMatchObject({ ...table, addend: -8n });
    expect(at(binds, "_to_optional")).toMatchObject({ name: "_optional_import", weakImport: true });
    expect(at(binds, "_to_weak")).toMatchObject({
      name: "_weak_definition",
      ordinal: SpecialOrdinal.weak,
      addend: 0n,
    });
    expect(binds.find((bind) => bind.name === "_imported_function").kind).toBe(
      pointerFormats.length ? "regular" : "lazy",
    );
  });

  test("exports its definitions", () => {
    expect(image.exports.find("_own_table")).toMatchObject({
      offset: offsetOf(image, "_own_table"),
      weak: false,
    });
    expect(image.exports.find("_weak_definition").weak).toBe(true);
    expect(image.exports.find("_imported_table")).toBeUndefined();
  });
});

test.each(["chained-64", "chained-lld", "opcodes-arm64"])(
  "%s keeps a tag and the low bits exactly",
  (name) => {
    const image = imageOf(`pointers/${name}`);
    const target = 0x8000_0000_0000_0003n + BigInt(offsetOf(image, "_own_table"));
    expect(rebaseRows(image)).toContainEqual({ offset: offsetOf(image, "_tagged_own"), target });
    const bind = bindRows(image).find(({ offset }) => offset === offsetOf(image, "_tagged_import"));
    expect(bind.addend).toBe(BigInt.asIntN(64, 0x8000_0000_0000_0010n));
  },
);

test("an arm64e pointer says how it is signed", () => {
  const image = imageOf("pointers/chained-arm64e");
  const { binds } = image.fixups;
  const signing = (offset) => pointerAuthentication(binds.authentication[binds.offset.indexOf(offset)]);
  expect(signing(image.section("__auth_got").address)).toEqual({
    key: "IA",
    diversity: 0,
    addressDiversity: true,
  });
  expect(signing(offsetOf(image, "_to_import"))).toBeUndefined();

  // dyld_chained_ptr_arm64e_auth_rebase: auth, key DB, diversity 0xBEEF, target 0x1234.
  const edited = imageOf("pointers/chained-arm64e");
  const location = edited.fileOffsetOf(offsetOf(edited, "_to_own_function"));
  viewOf(edited.bytes).setBigUint64(location, (1n << 63n) | (3n << 49n) | (0xbeefn << 32n) | 0x1234n, true);
  const { rebases } = edited.fixups;
  expect(rebases.target.at(-1)).toBe(0x1234);
  expect(pointerAuthentication(rebases.authentication.at(-1))).toEqual({
    key: "DB",
    diversity: 0xbeef,
    addressDiversity: false,
  });
});

test("32-bit chains can start twice in a page, and pass through values that are not pointers", () => {
  const header = words([0, 28, 0, 0, 0, 1, 0]);
  const starts = words([2, 0, 12, 28, 0x0003_1000, 0x1000, 0, 0x10_0000, 0x8001_0001, 0x8200_0000]);
  const data = Object.assign(new Array(129).fill(0), {
    0: (1 << 26) | 0x111,
    1: (1 << 26) | 0x200_0000,
    2: 0x222,
    128: 0x333,
  });
  const image = assemble({
    data,
    tables: [[...header, ...starts]],
    commands: (range) => [[0x80000034, ...range]],
  });
  expect(rebaseRows(image)).toEqual([
    { offset: 0x1000, target: 0x111n },
    { offset: 0x1008, target: 0x222n },
    { offset: 0x1200, target: 0x333n },
  ]);
});

test.each([
  [7, "ARM64E_KERNEL", 2],
  [8, "64_KERNEL_CACHE", 2],
  [9, "ARM64E_USERLAND", 1],
  [10, "ARM64E_FIRMWARE", 2],
  [11, "X86_64_KERNEL_CACHE", 8],
])("chain format %i, %s, steps 8 bytes as %i strides", (format, name, next) => {
  const table = words([0, 28, 0, 0, 0, 1, 0, 2, 0, 12, 24, (format << 16) | 0x1000, 0x1000, 0, 0, 1]);
  const image = assemble({
    data: [0x111, next << 19, 0x222, 0],
    tables: [table],
    commands: (range) => [[0x80000034, ...range]],
  });
  expect(image.fixups.pointerFormats).toEqual([name]);
  expect(rebaseRows(image)).toEqual([
    { offset: 0x1000, target: 0x111n },
    { offset: 0x1008, target: 0x222n },
  ]);
});

test("a big-endian prebound image gives the values from before prebinding", () => {
  const image = preboundPowerPc();
  expect([image.arch, image.preferredAddress]).toEqual(["ppc", 0x9000_0000]);
  expect(rebaseRows(image)).toEqual([
    { offset: 0x1000, target: 0x800n },
    { offset: 0x1004, target: 0x900n },
  ]);
  expect(bindRows(image)).toMatchObject([{ offset: 0x1008, name: "_puts", ordinal: 1, addend: 8n }]);
});

test("a strong definition that overrides a weak one is listed", () => {
  expect(imageOf("overrides").fixups.strongDefinitions).toEqual(["_weak_definition"]);
});

test("one lazy bind is decoded at its offset in the stream", () => {
  const first = [0x71, 0, 0x11, 0x40, ...cString("_first"), 0x90, 0];
  const image = withDyldInfo({ lazy: [...first, 0x71, 4, 0x3e, 0x41, ...cString("_second"), 0x90, 0] });
  expect(lazyBindAt(image, 0)).toEqual({
    offset: 0x1000,
    name: "_first",
    ordinal: 1,
    weakImport: false,
    addend: 0,
  });
  expect(lazyBindAt(image, first.length)).toMatchObject({
    offset: 0x1004,
    name: "_second",
    ordinal: -2,
    weakImport: true,
  });
  expect(() => lazyBindAt(image, 500)).toThrow("no bind starts here");
});

test("binds can step to any location, backwards too", () => {
  const slots = fc.array(fc.integer({ min: 0, max: 1023 }), { maxLength: 300 });
  const property = fc.property(slots, (indices) => {
    const steps = indices.flatMap((slot, index) => [
      0x80,
      ...uleb((slot - (indices[index - 1] ?? -1) - 1) * 4),
      0x90,
    ]);
    const image = withDyldInfo({ bind: [0x11, 0x40, ...cString("_a"), 0x71, 0, ...steps] });
    expect([...image.fixups.binds.offset]).toEqual(indices.map((slot) => 0x1000 + slot * 4));
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test.each([
  [
    "an endless run in one place",
    { rebase: [0x21, 0, 0x80, ...uleb(2 ** 40), ...uleb(-4)] },
    "more fixups than the file has room for",
  ],
  [
    "a run past its segment",
    { rebase: [0x21, 0, 0x60, ...uleb(1025)] },
    "a fixup at 0x1000 lies outside segment __DATA",
  ],
  ["a missing segment", { rebase: [0x29, 0] }, "there is no segment 9"],
  ["an unknown opcode", { bind: [0xe0] }, "the bind opcodes: unknown opcode 0xe0"],
  [
    "a missing library",
    { bind: [0x12, 0x40, ...cString("_a"), 0x71, 0, 0x90] },
    "ordinal 2, but 1 libraries",
  ],
  ["no symbol", { bind: [0x71, 0, 0x90] }, "before any symbol"],
  ["an unterminated name", { bind: [0x40, 65] }, "no terminator"],
  ["an overlong number", { rebase: [0x30, ...new Array(11).fill(0x80)] }, "longer than 64 bits"],
])("opcodes with %s are refused", (_, streams, message) => {
  expect(() => withDyldInfo(streams).fixups).toThrow(message);
});
