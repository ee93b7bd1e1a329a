import { InputError, NEWEST_OS } from "@premain/phase";
import { expect, test } from "vitest";
import { caseCount } from "../../../fixtures/damage.ts";
import * as macho from "../src/index.ts";
import { examineImage, machoParser } from "../src/phase/index.ts";
import { mutations } from "./mutations.ts";

const RECORD_FIELDS =
  "name superclass flags swift instanceSize methods classMethods optionalMethods protocols ivars properties classProperties target".split(
    " ",
  );

function readAllObjc(image) {
  const objc = macho.readObjc(image);
  if (!objc) return;
  objc.selectorReferences();
  return [...objc.classes(), ...objc.categories(), ...objc.protocols()].map((record) =>
    RECORD_FIELDS.map((field) => record[field]),
  );
}

const READERS = [
  (image) => [
    image.entryPoint,
    Array.from(image.fixups.imports.ordinal, (_, row) => image.fixups.imports.name(row)),
  ],
  (image) => macho.lazyBindAt(image, 0),
  (image) => image.exports.list(),
  (image) => ["_own_table", "_plain_longer", ""].map((name) => image.exports.find(name)),
  (image) => [
    Array.from(image.symbols, ({ name, kind, value }) => [name, kind, value]),
    image.symbols.nearest(0x4000),
  ],
  (image) => [macho.functionStarts(image), macho.dataInCode(image), [...macho.indirectSymbols(image)]],
  (image) => image.sections.map((section) => macho.sectionRelocations(image, section)),
  readAllObjc,
  (image, signature = macho.readCodeSignature(image)) =>
    signature && macho.verifyCodeSignature(image, signature, (_, bytes) => bytes),
];

test("damaged files are read or refused, and nothing else happens", { timeout: 0 }, () => {
  const count = caseCount(3000);
  let refusedCases = 0;
  for (const { label, bytes } of mutations(count, 1)) {
    const attempt = (read, allowed = macho.MalformedImage) => {
      try {
        return read();
      } catch (error) {
        if (!(allowed && error instanceof allowed)) throw new Error(label, { cause: error });
      }
    };
    const parts = attempt(() =>
      macho.identify(bytes) === "archive" ? macho.archiveMembers(bytes) : macho.slices(bytes),
    );
    const images = (parts ?? []).flatMap((part) => attempt(() => new macho.MachO(part.bytes)) ?? []);
    if (images.length === 0) refusedCases++;
    for (const image of images) for (const read of READERS) attempt(() => read(image));

    const arch = images[0]?.arch ?? "arm64";
    const exec = { file: { arch, platform: "macOS" }, os: { oldest: 0, newest: NEWEST_OS } };
    attempt(() => examineImage(bytes, { path: "/lib", exec, purpose: "check" }), null);
    const files = { stat: () => ({ kind: "file", realPath: "/main" }), read: () => bytes };
    const options = { purpose: "check", executable: "/main" };
    attempt(() => machoParser().plan({ options, files, batch: { kind: "launch" }, report() {} }), InputError);
  }
  // Cases must get past the header, or the deeper readers go untried.
  expect(refusedCases).toBeGreaterThan(0);
  expect(refusedCases).toBeLessThan(count / 2);
});
