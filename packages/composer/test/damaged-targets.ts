// Targets with one damaged file each, for the whole pipeline to meet.
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parsePlist, writePlist } from "@premain/app-bundle/plist";
import { compose } from "@premain/composer";
import { MachO, readCodeSignature } from "@premain/macho-parser";
import { damager, type Random } from "../../../fixtures/damage.ts";
import { fixturePath } from "../../../fixtures/paths.ts";
import { zip } from "../../app-bundle/test/zip-writer.ts";

const sha256 = (bytes) => createHash("sha256").update(bytes).digest();
const LAUNCH = { seed: 1, maxInstructions: 200_000, pipeline: "dyld2" } as const;

/** Writes damaged bytes with right page hashes, so that a launch gets past the signature. */
function signing(original) {
  const { directory } = readCodeSignature(new MachO(original));
  return (bytes) => {
    for (let page = 0; page < directory.pageCount && bytes.length === original.length; page++) {
      const end = Math.min((page + 1) * directory.pageSize, directory.codeLimit);
      const at = directory.hash(page).byteOffset - original.byteOffset;
      bytes.set(sha256(bytes.subarray(page * directory.pageSize, end)), at);
    }
    return bytes;
  };
}

/** Gives a function that damages the file afresh, and lists what to try on the target. */
function damaging(target, file, { original = readFileSync(file), seal = (bytes) => bytes, args = [] } = {}) {
  const damage = damager(original);
  return (random: Random) => {
    writeFileSync(file, seal(damage(random)));
    return [() => compose().check(target), () => compose().run(target, { ...LAUNCH, args })];
  };
}

function copied(fixture, folder) {
  const copy = join(folder, fixture);
  cpSync(fixturePath(fixture), copy, { recursive: true });
  return copy;
}

const image =
  (fixture, target, file, args = []) =>
  (folder) => {
    const copy = copied(fixture, folder);
    const path = join(copy, file);
    return damaging(join(copy, target), path, { seal: signing(readFileSync(path)), args });
  };

const resource =
  (file, convert = (bytes) => bytes) =>
  (folder) => {
    const app = copied("uikit/Interfaces.app", folder);
    return damaging(app, join(app, file), {
      original: convert(readFileSync(join(app, file))),
      args: ["NibDelegate"],
    });
  };

function mainNib(folder) {
  const app = copied("uikit/Interfaces.app", folder);
  writeFileSync(join(app, "Info.plist"), "{ CFBundleExecutable = Interfaces; NSMainNibFile = MainWindow; }");
  return damaging(app, join(app, "en.lproj/MainWindow.nib"));
}

const plistAs = (format) => (bytes) => writePlist(parsePlist(bytes), format);

const ipa = (style) => (folder) => {
  const app = fixturePath("uikit/Sample.app");
  const files = readdirSync(app, { recursive: true, encoding: "utf8" })
    .filter((path) => statSync(join(app, path)).isFile())
    .sort();
  const tree = Object.fromEntries(
    files.map((path) => [`Payload/Sample.app/${path}`, readFileSync(join(app, path))]),
  );
  const target = join(folder, "Sample.ipa");
  // Checksums catch all damage to the entries' data, so most of it goes to the directory at the end.
  const whole = zip(tree, style);
  const start = whole.indexOf("PK\x01\x02") - 256;
  const seal = (tail) => Buffer.concat([whole.subarray(0, start), tail]);
  return damaging(target, target, { original: whole.subarray(start), seal });
};

const STORYBOARD = "Base.lproj/Main.storyboardc";

/** Each sets its target up in an empty folder. */
export const DAMAGED = {
  "an app's executable": image("uikit/Sample.app", "", "Sample"),
  "an app's framework": image("uikit/Sample.app", "", "Frameworks/Analytics.framework/Analytics"),
  "a program with opcodes": image("objc/order/opcodes", "main", "main"),
  "a library with opcodes": image("objc/order/opcodes", "main", "libBase.dylib"),
  "a library with chains": image("objc/order/chained", "main", "libKit.dylib"),
  "a library target": image("objc/order/chained", "libBase.dylib", "libBase.dylib"),
  "a library that is opened": image("objc/reentrant", "main", "libplugin.dylib"),
  "a library that re-exports": image("trial/reexport", "main", "libouter.dylib"),
  "a library for dlsym": image("trial/delayed", "main", "liblate.dylib", ["@rpath/liblate.dylib"]),
  "thread-locals": image("linking/thread-locals", "chained", "chained"),
  "unwind tables": image("cxx/exceptions-dwarf", "", ""),
  "a binary Info.plist": resource("Info.plist", plistAs("binary")),
  "an XML Info.plist": resource("Info.plist", plistAs("xml")),
  "a storyboard's Info.plist": resource(`${STORYBOARD}/Info.plist`),
  "a controller's nib": resource(`${STORYBOARD}/Home.nib`),
  "a view's nib": resource(`${STORYBOARD}/home-view.nib`),
  "a keyed-archive nib": mainNib,
  "an .ipa": ipa({}),
  "a zip64 .ipa": ipa({ zip64: true, stored: true }),
};
