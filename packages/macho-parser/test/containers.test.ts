import { expect, test } from "vitest";
import { archiveMembers, formatVersion, hex, identify, MachO, MalformedImage, slices } from "../src/index.ts";
import { ascii, assemble, bytesOf, Editor, imageOf, offsetOf, viewOf, words } from "./images.ts";

test("files are identified by content", () => {
  expect(["main", "fat", "libstatic.a"].map((name) => identify(bytesOf(name)))).toEqual([
    "mach-o",
    "fat",
    "archive",
  ]);
  const javaClass = [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 52];
  for (const bytes of [[], [0xcf], javaClass, ascii("#!/bin/sh")])
    expect(identify(Uint8Array.from(bytes))).toBe("unknown");
});

test("a fat file's slices are views of the files that went in", () => {
  const fat = bytesOf("fat");
  const found = slices(fat);
  expect(found.map(({ arch }) => arch)).toEqual(["x86_64", "arm64"]);
  expect(Buffer.compare(found[1].bytes, bytesOf("main"))).toBe(0);
  expect(found[1].bytes.buffer).toBe(fat.buffer);
  expect(() => new MachO(fat)).toThrow("pick one with slices()");
});

test("a 64-bit fat header is read", () => {
  const bytes = bytesOf("fat");
  const { offset, bytes: slice } = slices(bytes)[1];
  bytes.set(words([0xcafebabf, 1, 0x0100000c, 0, 0, offset, 0, slice.length, 14, 0], false));
  expect(slices(bytes).map((each) => [each.arch, each.offset, each.bytes.length])).toEqual([
    ["arm64", offset, slice.length],
  ]);
});

test.each([
  ["overlapping", 36, [0x2000], "slices overlap"],
  ["repeated", 28, [0x01000007, 3], "two x86_64 slices"],
  ["out-of-file", 40, [0x10_0000], "the arm64 slice extends past the end"],
  ["no", 4, [0], "claims 0 slices"],
])("a fat file with %s slices is refused", (_, offset, values, message) => {
  const bytes = bytesOf("fat");
  bytes.set(words(values, false), offset);
  expect(() => slices(bytes)).toThrow(message);
});

test("archives give their members, in BSD's and GNU's formats", () => {
  const members = archiveMembers(bytesOf("libstatic.a"));
  expect(members.map(({ name, bytes }) => [name, new MachO(bytes).header.fileType])).toEqual([
    ["0-main.c.o", "object"],
    ["1-pointers.c.o", "object"],
  ]);

  const member = (name, text) =>
    `${name.padEnd(48)}${String(text.length).padEnd(10)}\`\n${text}${text.length % 2 ? "\n" : ""}`;
  const gnu = `!<arch>\n${member("/", "index")}${member("//", "a-rather-long-name.o/\n")}${member("/0", "one")}${member("b.o/", "")}`;
  const read = archiveMembers(Buffer.from(gnu)).map(({ name, bytes }) => [
    name,
    Buffer.from(bytes).toString(),
  ]);
  expect(read).toEqual([
    ["a-rather-long-name.o", "one"],
    ["b.o", ""],
  ]);
});

test("a program's commands say how it was linked", () => {
  const image = imageOf("main");
  expect(image.header).toMatchObject({ arch: "arm64", fileType: "execute", is64Bit: true });
  expect(image.preferredAddress).toBe(2 ** 32);
  expect(image.dylinker).toBe("/usr/lib/dyld");
  expect(image.entryPoint).toEqual({ kind: "main", offset: offsetOf(image, "_main"), stackSize: 0 });
  expect(image.uuid).toMatch(/^[\dA-F]{8}(-[\dA-F]{4}){3}-[\dA-F]{12}$/);
  expect(image.buildVersions).toMatchObject([{ platform: "macOS", minimumOs: 0xd_0000, sdk: 0xe_0000 }]);
  expect(image.encryption).toBeUndefined();
});

test("a library's commands say how it was linked", () => {
  const { dylibId, dependencies, rpaths } = imageOf("libexports.dylib");
  expect([
    dylibId.path,
    formatVersion(dylibId.compatibilityVersion),
    formatVersion(dylibId.currentVersion),
  ]).toEqual(["@rpath/libexports.dylib", "1.5", "2.3.4"]);
  expect(dependencies.map(({ kind }) => kind)).toEqual(["weak", "reexport", "upward", "normal", "normal"]);
  expect(rpaths).toEqual(["@loader_path/one", "@loader_path/two"]);
});

test("dylib_use_command carries several kinds of link at once", () => {
  const { image } = new Editor("libexports.dylib").add(
    0xc,
    [28, 0x1a741800, 0, 0, 0b1101],
    "/usr/lib/liblater.dylib",
  );
  expect(image.dependencies.at(-1)).toMatchObject({
    path: "/usr/lib/liblater.dylib",
    kind: "weak",
    upward: true,
    delayed: true,
    reexport: false,
  });
});

test("an unknown command is kept", () => {
  const command = new Editor("libexports.dylib").add(0x8000_0077, [1, 2]).image.loadCommands.at(-1);
  expect(command).toMatchObject({ kind: "unknown", name: "0x80000077", required: true });
  expect([...command.bytes]).toEqual(words([0x8000_0077, 16, 1, 2]));
});

test("older commands give an entry point, an initializer and a simulator platform", () => {
  const registers = Object.assign(new Array(16).fill(0), { 10: 0x2400 });
  const commands = () => [
    [0x5, 1, 16, ...registers],
    [0x11, 0x2500, 0, 0, 0, 0, 0, 0, 0],
    [0x25, 0x9_0000, 0],
  ];
  const image = assemble({ base: 0x2000, tables: [], commands });
  expect(image.entryPoint).toEqual({ kind: "thread", offset: 0x400, stackSize: 0 });
  expect(image.initRoutines).toEqual([0x500]);
  expect(image.buildVersions[0].platform).toBe("iOS-simulator");
});

test("a kernel's addresses stay exact", () => {
  const { image } = new Editor("main").setIn("__TEXT", 24, 0x0700_4001, 0xffff_fe00);
  expect(hex(image.preferredAddress)).toBe("0xfffffe0007004001");
});

test("an overrun says where, and by how much", () => {
  const bytes = bytesOf("main");
  const needed = viewOf(bytes).getUint32(20, true);
  const read = () => new MachO(bytes.subarray(0, 100));
  expect(read).toThrow(MalformedImage);
  expect(read).toThrow(expect.objectContaining({ offset: 32, needed, available: 68 }));
  expect(() => new Editor("main").setIn("LC_UUID", 4, 0).image).toThrow(
    /load command #\d+ \(LC_UUID\) has the impossible size 0/,
  );
});
