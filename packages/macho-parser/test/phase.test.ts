import { createHash } from "node:crypto";
import { InputError, NEWEST_OS, version } from "@premain/phase";
import { describe, expect, test } from "vitest";
import { HeaderFlag, readCodeSignature, slices } from "../src/index.ts";
import { examineImage, examineLink, machoParser } from "../src/phase/index.ts";
import { bytesOf, Editor, imageOf, offsetOf, words } from "./images.ts";

const PLATFORM = { macOS: 1, iOS: 2, simulator: 7 };

function filesOf(contents) {
  return {
    stat: (path) => contents[path] && { kind: "file", size: contents[path].length, realPath: path },
    read: (path) => contents[path],
  };
}

function exec(bytes, options = {}, otherFiles = {}) {
  const diagnostics = [];
  const plan = machoParser().plan({
    options: { purpose: "launch", executable: "/App/main", ...options },
    files: filesOf({ "/App/main": bytes, ...otherFiles }),
    batch: { kind: "launch" },
    report: (diagnostic) => diagnostics.push(diagnostic),
  });
  return { plan, diagnostics };
}

/** Brings the hashes up to date after an edit. */
function signed(editor) {
  const { directory } = readCodeSignature(editor.image);
  for (let page = 0; page < directory.pageCount; page++) {
    const bytes = editor.bytes.subarray(
      page * directory.pageSize,
      Math.min(directory.codeLimit, (page + 1) * directory.pageSize),
    );
    directory.hash(page).set(createHash("sha256").update(bytes).digest());
  }
  return editor.bytes;
}

const program = () => new Editor("main");
const library = () => new Editor("libexports.dylib");
const builtFor = (editor, platform, minOS, sdk) =>
  editor.setIn("LC_BUILD_VERSION", 8, PLATFORM[platform], minOS, sdk);
const check = (bytes, otherFiles) => exec(bytes, { purpose: "check" }, otherFiles).diagnostics;
const brief = (diagnostics) => diagnostics.map(({ severity, code }) => `${severity} ${code}`);

function examine(bytes, { platform = "macOS", arch = "arm64", oldest = version(13), ...request } = {}) {
  const process = { file: { platform, arch }, os: { oldest, newest: NEWEST_OS } };
  return examineImage(bytes, { path: "/App/lib.dylib", exec: process, purpose: "check", ...request });
}

describe("exec", () => {
  test("plans the arm64 slice of a fat program", () => {
    const { plan, diagnostics } = exec(bytesOf("fat"));
    expect(diagnostics).toEqual([]);
    expect(plan).toMatchObject({
      file: {
        arch: "arm64",
        kind: "executable",
        platform: "macOS",
        sliceOffset: slices(bytesOf("fat"))[1].offset,
      },
      os: { oldest: NEWEST_OS, newest: NEWEST_OS },
      dylinker: "/usr/lib/dyld",
      entry: { kind: "main", offset: offsetOf(imageOf("main"), "_main") },
    });
    expect(plan.file.segments.map(({ name, protection }) => [name, protection])).toEqual([
      ["__TEXT", 5],
      ["__LINKEDIT", 1],
    ]);
    expect(structuredClone(plan)).toEqual(plan);
  });

  test("check judges every version that has hardware for the slice", () => {
    const old = signed(builtFor(program(), "macOS", version(10, 13), version(14)));
    expect(exec(old, { purpose: "check" }).plan.os).toEqual({ oldest: version(11), newest: NEWEST_OS });
    expect(exec(old, { purpose: "check", minimumOS: version(12) }).plan.os.oldest).toBe(version(12));
    expect(exec(bytesOf("fat"), { purpose: "check", arch: "x86_64" })).toMatchObject({
      plan: { file: { arch: "x86_64" } },
      diagnostics: [],
    });
    expect(brief(exec(bytesOf("main"), { purpose: "check", os: version(12) }).diagnostics)).toEqual([
      "warning minimum-os",
    ]);
  });

  test.each([
    [undefined, {}, "main: no such file"],
    [new Uint8Array(), {}, "main is empty"],
    [Buffer.from("#!/bin/sh\n"), {}, "main is not a Mach-O file"],
    [bytesOf("main").subarray(0, 9000), {}, "damaged or cut short: segment '__TEXT' extends past the end"],
    [bytesOf("libstatic.a"), {}, "static archive"],
    [bytesOf("plugin.bundle"), {}, "its Mach-O file type is 'bundle'"],
    [bytesOf("main-x86_64"), {}, "has only x86_64"],
    [bytesOf("fat"), { arch: "armv7" }, "has no armv7 slice: it has x86_64, arm64"],
  ])("unreadable input %# is one line", (bytes, options, message) => {
    expect(() => exec(bytes, options)).toThrow(InputError);
    expect(() => exec(bytes, options)).toThrow(message);
  });

  test.each([
    ["lacks MH_PIE", "EBADEXEC", program().clearFlag(HeaderFlag.PIE)],
    ["linked statically", "EBADEXEC", program().clearFlag(HeaderFlag.DYLDLINK)],
    ["one LC_MAIN", "EBADEXEC", program().remove("LC_MAIN")],
    ["one LC_LOAD_DYLINKER", "EBADEXEC", program().remove("LC_LOAD_DYLINKER")],
    ["only /usr/lib/dyld", "EBADMACHO", program().remove("LC_LOAD_DYLINKER").add(0xe, [12], "/bin/other")],
    ["__PAGEZERO has 0x4000", "EBADMACHO", program().setIn("__PAGEZERO", 32, 0x4000, 0)],
    ["one version command", "EBADMACHO", program().add(0x24, [0xd0000, 0xe0000])],
    ["16 KiB page", "EBADMACHO", program().setIn("__LINKEDIT", 40, 0x3000)],
    ["entry point lies outside", "EBADMACHO", program().setIn("LC_MAIN", 8, 0x10_0000)],
  ])("the kernel refuses: %s", (cause, error, editor) => {
    expect(exec(editor.bytes).diagnostics.filter(({ code }) => code !== "bad-signature")).toMatchObject([
      { severity: "error", message: expect.stringContaining(error), cause: expect.stringContaining(cause) },
    ]);
  });

  test("a program needs a UUID only from SDK 26", () => {
    const withSdk = (sdk) => check(signed(builtFor(program().remove("LC_UUID"), "macOS", version(13), sdk)));
    expect(brief(withSdk(version(15, 4)))).toEqual(["warning missing-uuid"]);
    expect(withSdk(version(26))).toMatchObject([
      { severity: "error", message: "missing LC_UUID load command", os: { oldest: version(26) } },
    ]);
  });

  test("an encrypted program is checked, but not launched", () => {
    const bytes = signed(program().add(0x2c, [0x1000, 0x1000, 1, 0]));
    expect(brief(check(bytes))).toEqual(["note encrypted"]);
    expect(brief(exec(bytes).diagnostics)).toEqual(["error encrypted"]);
  });
});

describe("signatures", () => {
  test("an edit after signing stops a Mac program, and signing again repairs it", () => {
    const edited = program().set(0x2000, 1);
    expect(check(edited.bytes)).toMatchObject([
      { code: "bad-signature", severity: "error", cause: expect.stringContaining("0x2000") },
    ]);
    expect(brief(exec(edited.bytes).diagnostics)).toEqual(["error bad-signature"]);
    expect(check(signed(edited))).toEqual([]);
  });

  test("arm64 needs one on a Mac; for a device build, none or ad hoc is a note", () => {
    const forDevice = () => builtFor(program(), "iOS", version(15), version(17));
    expect(brief(check(program().remove("LC_CODE_SIGNATURE").bytes))).toEqual(["error bad-signature"]);
    expect(brief(check(forDevice().remove("LC_CODE_SIGNATURE").bytes))).toEqual(["note bad-signature"]);
    expect(brief(check(signed(forDevice())))).toEqual(["note bad-signature"]);
  });

  test("a device's installer refuses an Info.plist that changed", () => {
    const editor = builtFor(new Editor("entitled"), "iOS", version(15), version(17));
    const [info, resources] = [Buffer.from("info"), Buffer.from("resources")];
    const { directory } = readCodeSignature(editor.image);
    directory.hash(-1).set(createHash("sha256").update(info).digest());
    directory.hash(-3).set(createHash("sha256").update(resources).digest());
    const errors = (plist) =>
      check(signed(editor), {
        "/App/Info.plist": plist,
        "/App/_CodeSignature/CodeResources": resources,
      }).filter(({ severity }) => severity === "error");
    expect(errors(info)).toEqual([]);
    expect(errors(Buffer.from("edited"))).toMatchObject([
      { cause: "Its Info.plist changed after it was signed.", deferred: true },
    ]);
  });
});

describe("a library", () => {
  test("that is healthy has no faults", () => {
    expect(examine(bytesOf("libexports.dylib"))).toMatchObject({ file: { kind: "dylib" }, faults: [] });
    expect(examine(bytesOf("plugin.bundle"), { dlopen: true })).toMatchObject({
      file: { kind: "bundle" },
      faults: [],
    });
  });

  test.each([
    ["libstatic.a", {}, "not-a-dylib", "slice is not valid mach-o file"],
    ["plugin.bundle", {}, "not-a-dylib", "cannot link against bundle '/App/lib.dylib'"],
    ["main", { dlopen: true }, "not-a-dylib", "cannot dlopen a main executable '/App/lib.dylib'"],
    [
      "pointers/opcodes-x86_64",
      {},
      "wrong-architecture",
      "mach-o file, but is an incompatible architecture (have 'x86_64', need 'arm64')",
    ],
    [
      "fat",
      { arch: "armv7" },
      "wrong-architecture",
      "fat file, but missing compatible architecture (have 'x86_64,arm64', need 'armv7')",
    ],
    [
      "libexports.dylib",
      { platform: "iOS-simulator" },
      "wrong-platform",
      "mach-o file (/App/lib.dylib), but incompatible platform (have 'macOS', need 'iOS-simulator')",
    ],
  ])("%s is refused for %o", (name, request, code, message) => {
    expect(examine(bytesOf(name), request).faults).toMatchObject([
      { severity: "error", code, message, fix: expect.any(String) },
    ]);
  });

  test("that is cut short is malformed", () => {
    expect(examine(bytesOf("libexports.dylib").subarray(0, 20000))).toEqual({
      faults: [expect.objectContaining({ code: "malformed" })],
    });
  });

  test("whose slice cannot be mapped is malformed", () => {
    const fat = bytesOf("fat");
    const { offset } = slices(fat)[1];
    fat.copyWithin(offset - 8, offset).set(words([offset - 8], false), 36);
    expect(examine(fat).faults).toMatchObject([
      { message: expect.stringContaining("slice is not page aligned") },
    ]);
  });

  test("may be for macOS in a Catalyst process, or zippered", () => {
    expect(examine(bytesOf("libexports.dylib"), { platform: "macCatalyst" }).faults).toEqual([]);
    const zippered = signed(library().add(0x32, [6, version(13, 1), version(17), 0]));
    expect(examine(zippered, { platform: "macCatalyst" }).file.platform).toBe("macCatalyst");
  });

  test.each([
    [version(15), "warning", undefined],
    [version(15, 4), "error", { oldest: version(15, 4), newest: version(26) - 1 }],
    [version(26), "error", { oldest: version(15, 4), newest: NEWEST_OS }],
  ])("with a repeated run path and SDK %i gets: %s", (sdk, severity, os) => {
    const bytes = signed(
      builtFor(library(), "macOS", version(13), sdk).add(0x8000001c, [12], "@loader_path/one"),
    );
    const { faults } = examine(bytes);
    expect(faults).toMatchObject([
      { severity, code: "duplicate-rpath", message: "duplicate LC_RPATH '@loader_path/one'" },
    ]);
    expect(faults[0].os).toEqual(os);
    // The newest loader went back to sparing SDKs before 26.
    expect(examine(bytes, { purpose: "launch", oldest: NEWEST_OS }).faults).toHaveLength(
      sdk >= version(26) ? 1 : 0,
    );
  });

  test.each([
    ["missing LC_UUID load command", version(11), version(12), (editor) => editor.remove("LC_UUID")],
    [
      "duplicate linked dylib '/usr/lib/libother.dylib'",
      version(14),
      version(15),
      (editor) => editor.add(0xc, [24, 0, 0, 0], "/usr/lib/libother.dylib"),
    ],
    [
      "__DATA segment permissions is not 'rw-'",
      version(15, 4),
      version(26),
      (editor) => editor.setIn("__DATA", 60, 7),
    ],
    [
      "__TEXT segment permissions is not 'r-x'",
      version(10, 14),
      version(10, 15),
      (editor) => editor.setIn("__TEXT", 60, 7),
    ],
  ])("gets the error %s only from its SDK", (message, spared, refused, edit) => {
    const errors = (sdk) =>
      examine(signed(builtFor(edit(library()), "macOS", version(11), sdk))).faults.filter(
        ({ severity }) => severity === "error",
      );
    expect(errors(spared)).toEqual([]);
    expect(errors(refused)).toMatchObject([{ message }]);
  });

  test("built for a newer OS is a risk, and fatal where its fixups cannot be read", () => {
    const faults = (oldest) => examine(bytesOf("pointers/chained-64"), { platform: "iOS", oldest }).faults;
    expect(faults(version(14))).toEqual([]);
    expect(brief(faults(version(13, 4)))).toEqual(["warning minimum-os"]);
    expect(faults(version(12))[1]).toMatchObject({
      severity: "error",
      os: { oldest: version(12), newest: version(13) - 1 },
    });
  });

  test("with a simulator slice merged in gets a warning", () => {
    const fat = bytesOf("fat");
    const [intel, arm] = slices(fat);
    fat.set(builtFor(new Editor("main-x86_64"), "simulator", version(15), version(17)).bytes, intel.offset);
    fat.set(signed(builtFor(new Editor("main").set(12, 8), "iOS", version(15), version(17))), arm.offset);
    expect(brief(examine(fat, { platform: "iOS", oldest: version(15), dlopen: true }).faults)).toEqual([
      "warning wrong-platform",
    ]);
  });

  test("older than the one that was linked stops only old loaders", () => {
    const link = (minOS, oldest, requiredVersion) => {
      const { image, file } = examine(builtFor(library(), "macOS", minOS, version(14)).bytes);
      return examineLink(image, file, {
        client: "main",
        requiredVersion,
        purpose: "check",
        exec: { os: { oldest, newest: NEWEST_OS } },
      });
    };
    expect(link(version(10, 13), version(11), version(1, 5))).toEqual([]);
    expect(link(version(10, 13), version(11), version(1, 6))).toMatchObject([
      {
        severity: "error",
        message:
          "Incompatible library version: main requires version 1.6.0 or later, but libexports.dylib provides version 1.5.0",
        os: { oldest: version(11), newest: version(12) - 1 },
      },
    ]);
    expect(brief(link(version(10, 13), version(12), version(1, 6)))).toEqual([
      "warning incompatible-version",
    ]);
    expect(brief(link(version(10, 14), version(11), version(1, 6)))).toEqual([
      "warning incompatible-version",
    ]);
  });
});
