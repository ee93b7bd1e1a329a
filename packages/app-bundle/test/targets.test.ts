import { writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { openTarget } from "@premain/app-bundle";
import { type PlistValue, writePlist } from "@premain/app-bundle/plist";
import { isInputError } from "@premain/phase";
import { createDevice, toGuestPath } from "@premain/vfs";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { folderWith, machO, ON_WINDOWS, type Tree, text } from "../../vfs/test/support.ts";
import { zip } from "./zip-writer.ts";

const dictionary = (entries: Record<string, PlistValue>) => new Map(Object.entries(entries));
const plist = (entries: Record<string, PlistValue>) => writePlist(dictionary(entries), "binary");
const under = (folder: string, tree: Tree): Tree =>
  Object.fromEntries(Object.entries(tree).map(([path, value]) => [`${folder}/${path}`, value]));
const contentsOf = (name: string, kind: "executable" | "dylib" = "executable", more = {}): Tree => ({
  "Info.plist": plist({ CFBundleExecutable: name, ...more }),
  [name]: machO(kind),
});
const framework = (name: string) => under(`${name}.framework`, contentsOf(name, "dylib"));

const NAME = "Caf\u00e9 \u65e5\u672c";
const CONTENTS: Tree = {
  ...under("Watch/Wrist.app", contentsOf("Wrist")),
  ...under("Watch/Wrist.app/PlugIns/Face.appex", contentsOf("Face")),
  ...under("AppClips/Clip.app", contentsOf("Clip")),
  ...under("PlugIns/Share.appex", contentsOf("Share", "executable", { NSExtension: new Map() })),
  ...under("Frameworks", framework("Kit")),
  ...contentsOf(NAME),
  "notes.txt": "hello",
  empty: "",
};
const APP = under(`${NAME}.app`, CONTENTS);
const IPA = under("Payload", APP);

function open(tree: Tree, path = Object.keys(tree)[0].split("/")[0]) {
  const target = openTarget(join(folderWith(tree), path));
  onTestFinished(target.close);
  return { target, files: createDevice(target).files };
}

/** Everything that a launch could see of a target. */
function contents({ target, files }: ReturnType<typeof open>) {
  const walk = (path: string): unknown =>
    files.list(path)?.map((name) => [name.normalize(), walk(posix.join(path, name))]) ??
    text(files.read(path));
  return { programs: JSON.stringify(target.programs).normalize(), device: walk("/") };
}

const renamed = (tree: Tree, rename: (path: string) => string) =>
  Object.fromEntries(Object.entries(tree).map(([path, value]) => [rename(path), value]));

describe("an app", () => {
  test("is the bundle directly in Payload, and its other programs follow it", () => {
    const { target, files } = open({ "a.ipa": zip(IPA) });
    expect([target.kind, target.name]).toEqual(["ipa", `${NAME}.app`]);
    expect(target.programs.map(({ name }) => name)).toEqual([NAME, "Share", "Wrist", "Clip", "Face"]);
    expect(text(files.read(`${target.main.bundle}/notes.txt`))).toBe("hello");
  });

  const litter = {
    ...under("__MACOSX", IPA),
    "Payload/.DS_Store": "",
    "Payload/._x.app": "",
    [`Payload/${NAME}.app/._notes.txt`]: "",
  };
  const archive = {
    "Info.plist": plist({ ArchiveVersion: 2 }),
    ...under("Products/Applications", APP),
    "dSYMs/x": "",
  };
  test.each<[string, Tree, string?]>([
    ["an .ipa", { "a.ipa": zip({ Payload: null, ...IPA, "SwiftSupport/x": "" }) }],
    [
      "zipped by Finder",
      { "a.zip": zip({ ...litter, ...renamed(IPA, (path) => path.normalize("NFD")) }, { flags: 0 }) },
    ],
    [
      "zipped by Windows",
      {
        "A.IPA": zip(
          renamed(IPA, (path) => path.replaceAll("/", "\\")),
          { dos: true },
        ),
      },
    ],
    ["stored, in reverse order", { a: zip(Object.entries(IPA).reverse(), { stored: true }) }],
    ["zip64", { "a.ipa": zip(IPA, { zip64: true }) }],
    ["with ./ before each name", { "a.ipa": zip(under(".", IPA)) }],
    ["zipped with a folder around it", { "a.ipa": zip(under("export", IPA)) }],
    ["a zipped .app", { "a.app.zip": zip(APP) }],
    ["the contents of an .app, zipped", { [`${NAME}.zip`]: zip(CONTENTS) }],
    ["an unzipped .ipa", under("a", { ...IPA, ...litter })],
    ["a Payload folder", IPA],
    ["with a trailing slash", APP, `${NAME}.app/`],
    ["with another letter case in its extension", under(`${NAME}.APP`, CONTENTS)],
    ["with no extension", under(NAME, CONTENTS)],
    ["unzipped into a folder of its own name", under(`${NAME}.app`, APP)],
    ["an .xcarchive", under("a 1-2-27, 9.41.xcarchive", archive)],
    ["a zipped .xcarchive", { "a.zip": zip(under("a.xcarchive", archive)) }],
  ])("is the same on the device as %s", (_, tree, path) => {
    expect(contents(open(tree, path))).toEqual(contents(open(APP)));
  });

  test("goes on without an embedded bundle that is broken, and says so", () => {
    const { target } = open(
      under("A.app", {
        ...contentsOf("A"),
        "PlugIns/B.appex/Info.plist": plist({ CFBundleExecutable: "B" }),
      }),
    );
    expect(target.programs).toHaveLength(1);
    expect(target.skipped.map(({ message }) => message)).toEqual([
      'PlugIns/B.appex lacks its executable, "B"',
    ]);
  });

  test("for macOS has its program in Contents/MacOS", () => {
    const mac = (name: string) =>
      under(`${name}.app/Contents`, {
        "Info.plist": plist({ CFBundleExecutable: name }),
        [`MacOS/${name}`]: machO("executable"),
      });
    const { target } = open({
      ...mac("Tool"),
      ...under("Tool.app/Contents/Library/LoginItems", mac("Helper")),
    });
    expect(target.programs.map(({ path }) => path)).toEqual([
      "/Applications/Tool.app/Contents/MacOS/Tool",
      "/Applications/Tool.app/Contents/Library/LoginItems/Helper.app/Contents/MacOS/Helper",
    ]);
  });

  test("comes along with an extension that is named inside it", () => {
    const { target, files } = open(APP, `${NAME}.app/PlugIns/Share.appex`);
    expect([target.kind, target.main.name]).toEqual(["appex", "Share"]);
    expect(files.stat(`${target.main.bundle}/../../Frameworks/Kit.framework/Kit`)?.kind).toBe("file");
  });
});

describe("a library", () => {
  test("that is a bare file keeps its host path", () => {
    const host = join(folderWith({ "libx.app": machO("dylib") }), "libx.app");
    expect(openTarget(host)).toMatchObject({
      kind: "mach-o",
      neighbours: true,
      main: { path: toGuestPath(host), isLibrary: true },
    });
  });

  test("that is a framework has the frameworks beside it, and nothing else", () => {
    const { target, files } = open({ ...framework("Kit"), ...framework("Base"), "private.txt": "" });
    expect(target.main.path).toBe(`${target.main.hostApp}/Frameworks/Kit.framework/Kit`);
    expect(files.list(`${target.main.hostApp}/Frameworks`)).toEqual(["Base.framework", "Kit.framework"]);
  });

  const version = under("Kit.framework/Versions/A", {
    Kit: machO("dylib"),
    "Resources/Info.plist": plist({ CFBundleExecutable: "Kit" }),
  });
  test.each<[string, Tree]>([
    [
      "are there",
      {
        "Kit.framework/Versions/Current": { link: "A" },
        "Kit.framework/Kit": { link: "Versions/Current/Kit" },
      },
    ],
    ["were dropped", {}],
    [
      "became text files",
      { "Kit.framework/Versions/Current": "A", "Kit.framework/Kit": "Versions/Current/Kit" },
    ],
  ])("that is a versioned framework is found when its symlinks %s", (_, links) => {
    expect(open({ "a.zip": zip({ ...version, ...links }) }).target.main.path).toMatch(
      /\/Frameworks\/Kit.framework\/Versions\/A\/Kit$/,
    );
  });

  test("that is an xcframework lists its variants, the iOS device's first", () => {
    const variant = (LibraryIdentifier: string, SupportedPlatform: string, LibraryPath: string, more = {}) =>
      dictionary({
        LibraryIdentifier,
        SupportedPlatform,
        LibraryPath,
        SupportedArchitectures: ["arm64"],
        ...more,
      });
    const AvailableLibraries = [
      variant("simulator", "ios", "Kit.framework", { SupportedPlatformVariant: "simulator" }),
      variant("mac", "macos", "libKit.dylib"),
      variant("device", "ios", "Kit.framework"),
      variant("lost", "tvos", "Kit.framework"),
    ];
    const { target, files } = open(
      under("Kit.xcframework", {
        "Info.plist": plist({ AvailableLibraries }),
        ...under("simulator", framework("Kit")),
        ...under("device", framework("Kit")),
        "mac/libKit.dylib": machO("dylib"),
      }),
    );
    expect(target.programs.map(({ variant }) => variant)).toEqual(["device", "mac", "simulator"]);
    expect(new Set(target.programs.map(({ path }) => files.read(path))).size).toBe(3);
    expect(target.skipped[0].message).toContain("lacks lost/Kit.framework");
  });
});

describe("a bad target is refused with its cause", () => {
  const app = (tree: Tree) => under("A.app", { ...contentsOf("A"), ...tree });
  const whole = zip(IPA);
  test.each<[string, Tree]>([
    ["it is empty", { a: "" }],
    ["it is a Git LFS pointer", { "a.ipa": "version https://git-lfs.github.com/spec/v1\n" }],
    ["it is an ELF file", { a: "\x7fELF...." }],
    ["cut short", { "a.ipa": whole.subarray(0, whole.length - 30) }],
    ["needs a password", { "a.ipa": zip(IPA, { flags: 1 }) }],
    ["has no Info.plist or Payload", { "a.ipa": zip({ "classes.dex": "" }) }],
    ["it holds a.ipa", { "artifact.zip": zip({ "a.ipa": whole }) }],
    ["more than one app (A.app, B.app)", under("Payload", { ...app({}), "B.app/B": "" })],
    ["leads out of the archive", { "a.ipa": zip({ ...IPA, "../beside": "" }) }],
    [
      "two different entries",
      {
        "a.ipa": zip([
          ["Payload/x", "one"],
          ["Payload/x", "two"],
        ]),
      },
    ],
    ["is both a folder and a symlink", { "a.ipa": zip({ x: { link: ".." }, "x/y": "" }) }],
    ["expands past its limit", { "a.ipa": zip(IPA, { claimedSize: 2 ** 30 }) }],
    ["compressed data is damaged", { "a.ipa": zip(IPA, { claimedSize: 5 }) }],
    [
      "checksum does not match",
      {
        "a.ipa": Buffer.from(
          zip(IPA, { stored: true }).toString("latin1").replaceAll("bplist00", "bplist01"),
          "latin1",
        ),
      },
    ],
    [
      "A.app has no Info.plist",
      { "A.app/A": machO("executable"), ...under("A.app/Frameworks", framework("Kit")) },
    ],
    ["Cannot read the Info.plist", app({ "Info.plist": "<plist><dict>" })],
    ["has no CFBundleExecutable", { "A.app/Info.plist": plist({}) }],
    ['lacks its executable, "B"', app({ "Info.plist": plist({ CFBundleExecutable: "B" }) })],
    ["letter case matters", app({ "Info.plist": plist({ CFBundleExecutable: "a" }) })],
    ["is a script", app({ A: "#!/bin/sh\n" })],
  ])("%s", (cause, tree) => {
    expect(() => open(tree)).toThrow(
      expect.objectContaining({ name: "InputError", message: expect.stringContaining(cause) }),
    );
  });

  test("whatever bytes of an archive are changed", () => {
    const path = join(folderWith(), "a.ipa");
    const archives = fc.constantFrom(whole, zip(IPA, { zip64: true, stored: true }));
    const edits = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(255), fc.constantFrom(0, 255))), {
      minLength: 1,
      maxLength: 6,
    });
    let refused = 0;
    const property = fc.property(archives, edits, (archive, edits) => {
      const bytes = Buffer.from(archive);
      for (const [at, value] of edits) bytes[at % bytes.length] = value;
      writeFileSync(path, bytes);
      try {
        const target = openTarget(path);
        try {
          contents({ target, files: createDevice(target).files });
        } finally {
          target.close();
        }
      } catch (error) {
        if (!isInputError(error)) throw error;
        refused++;
      }
    });
    fc.assert(property, { seed: 3, numRuns: 500 });
    expect(refused).toBeGreaterThan(50);
  });
});

describe.skipIf(ON_WINDOWS)("a symlink does not lead out of", () => {
  test.each(["a folder", "an archive"])("%s", (form) => {
    const host = folderWith({ "private.txt": "private" });
    const links = {
      up: { link: "../../private.txt" },
      absolute: { link: join(host, "private.txt") },
      inner: { link: "notes.txt" },
    };
    const tree = under("Payload/A.app", { ...contentsOf("A"), "notes.txt": "hello", ...links });
    const { target, files } = open({
      ...(form === "a folder" ? tree : { "a.ipa": zip(tree) }),
      "private.txt": "private",
    });
    expect(Object.keys(links).map((name) => text(files.read(`${target.main.bundle}/${name}`)))).toEqual([
      undefined,
      undefined,
      "hello",
    ]);
  });

  test("a bundle that is being recognised", () => {
    const tree = {
      "A.app/A": { link: "../A" },
      "A.app/Info.plist": plist({ CFBundleExecutable: "A" }),
      A: machO("executable"),
    };
    expect(() => open(tree)).toThrow("it is a symlink to nothing in the bundle");
  });
});
