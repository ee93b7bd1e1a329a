// Files that have been through other tools give every command the answer that clean ones do.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parsePlist, writePlist } from "@premain/app-bundle/plist";
import { expect, test } from "vitest";
import { fixturePath } from "../../../fixtures/paths.ts";
import { zip } from "../../app-bundle/test/zip-writer.ts";
import { folderWith } from "../../vfs/test/support.ts";
import { premain } from "./built-command.ts";

const APP = fixturePath("uikit/Sample.app");
const FILES = readdirSync(APP, { recursive: true, encoding: "utf8" })
  .filter((path) => statSync(join(APP, path)).isFile())
  .map((path): [string, Buffer] => [`Payload/Sample.app/${path}`, readFileSync(join(APP, path))]);
const APPLE_DOUBLE = "\0\x05\x16\x07";
const CLUTTER = [
  ["Payload/.DS_Store", "Bud1"],
  ["Payload/._Sample.app", APPLE_DOUBLE],
  ["Payload/Sample.app/Frameworks/._Analytics.framework", APPLE_DOUBLE],
  ["__MACOSX/Payload/Sample.app/._Info.plist", APPLE_DOUBLE],
];

const saved = (name, contents) => join(folderWith({ [name]: contents }), name);
const unzipped = (entries) => folderWith(Object.fromEntries(entries));

function withPlists(save) {
  const resave = (bytes) => save(Buffer.from(writePlist(parsePlist(bytes), "xml")).toString());
  return FILES.map(([path, bytes]) => [path, path.endsWith(".plist") ? resave(bytes) : bytes]);
}

const TARGETS = {
  "an .ipa from Finder": () => saved("Sample.ipa", zip([["Payload", null], ...CLUTTER, ...FILES])),
  "an .ipa from Windows, in another order": () => {
    const entries = FILES.toReversed().map(([path, bytes]) => [path.replaceAll("/", "\\"), bytes]);
    return saved("SAMPLE.IPA", zip(entries, { dos: true, flags: 0 }));
  },
  "a stored zip64 with an awkward name": () =>
    saved("Ma version (2) é 日本.zip", zip(FILES, { stored: true, zip64: true })),
  "an unzipped Payload with a trailing slash and no execute bits": () =>
    `${join(unzipped([...FILES, ...CLUTTER]), "Payload")}/`,
  "plists in UTF-16 with CRLF": () =>
    unzipped(
      withPlists((xml) =>
        Buffer.from(`\ufeff${xml.replace("UTF-8", "UTF-16").replaceAll("\n", "\r\n")}`, "utf16le"),
      ),
    ),
};

/** premain's own time, the name that was given and the size of a plist that the app reads may differ. */
function answer(command, target) {
  const { status, stdout, stderr } = premain([...command, "--json", target]);
  expect([status, stderr]).toEqual([0, ""]);
  return JSON.parse(stdout, (key, value) =>
    /Ms$|^(target|bytesRead|file-read|amount)$/.test(key) ? undefined : value,
  );
}

const COMMANDS = [["check"], ["inspect", "--deps"], ["profile"], ["run", "--seed", "1"]];

test.each(COMMANDS.map((command) => [command[0], command]))("%s reads them all alike", (_, command) => {
  const clean = answer(command, APP);
  for (const [name, make] of Object.entries(TARGETS)) expect(answer(command, make()), name).toEqual(clean);
});

test("a target that could be either of two is refused by every command, which names both", () => {
  const second = FILES.map(([path, bytes]) => [path.replace("Sample.app", "Other.app"), bytes]);
  const target = saved("Two.ipa", zip([...FILES, ...second]));
  for (const command of COMMANDS) {
    const { status, stderr } = premain([...command, target]);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/^premain: .*Other.app, Sample.app.*\n$/)]);
  }
});
