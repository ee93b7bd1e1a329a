import { mkdirSync, mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compose } from "@premain/composer";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fixturePath } from "../../../fixtures/paths.ts";
import { scratchFolder } from "../../../fixtures/scratch.ts";

const NAMES = 5;
const COMMANDS = { normal: 0xc, weak: 0x80000018, reexport: 0x8000001f, upward: 0x80000023 };
/** From the start of a `dylib_command` to its name. */
const NAME_OFFSET = 24;

/** Rewrites the template, keeping its size. Its imports `peer_…` become the `give_…` that every copy exports. */
function render({ template, tag, links, exports }, name) {
  let text = readFileSync(fixturePath(`linking/template/${template}`), "latin1");
  if (!exports) text = text.replaceAll("give_", "gone_");
  const bytes = Buffer.from(
    text
      .replaceAll("peer_", "give_")
      .replace("<tag>", `${name}:${tag}`.padEnd(5))
      .replace("lib_s", `lib_${name}`),
    "latin1",
  );
  for (const [slot, { to, kind }] of links.entries()) {
    const at = bytes.indexOf(`@rpath/lib_${"ab"[slot]}`);
    bytes.write(`@rpath/lib_${to}`, at);
    bytes.writeUInt32LE(COMMANDS[kind], at - NAME_OFFSET);
  }
  return bytes;
}

const link = fc.record({
  to: fc.nat(NAMES - 1),
  kind: fc.constantFrom("normal", "normal", "weak", "reexport", "upward"),
});
const rarely = (usual, other) => fc.oneof({ arbitrary: usual, weight: 9 }, { arbitrary: other, weight: 1 });
const imageFrom = (...templates) =>
  fc.record({
    template: fc.constantFrom(...templates),
    tag: fc.nat(99),
    links: fc.tuple(link, link),
    exports: rarely(fc.constant(true), fc.constant(false)),
  });
const library = imageFrom("chained", "opcodes");
const edit = fc.oneof(
  fc.record({
    folder: fc.constantFrom("early", "late"),
    name: fc.nat(NAMES - 1),
    image: rarely(library, fc.constant(undefined)),
  }),
  fc.record({ folder: fc.constant("early"), name: fc.nat(NAMES - 1), image: fc.constant(undefined) }),
  fc.record({ name: fc.constant("m"), image: imageFrom("main") }),
  fc.record({
    env: fc.constantFrom(
      {},
      { DYLD_INSERT_LIBRARIES: "@rpath/lib_3.dylib" },
      { DYLD_LIBRARY_PATH: "@executable_path/late" },
    ),
  }),
);

test("dyld2 and dyld3 agree on random graphs, whatever is edited between launches", async () => {
  const scratch = scratchFolder();
  const seen = { warm: 0, exited: 0, aborted: 0 };
  const scenario = fc.record({
    main: imageFrom("main"),
    libraries: fc.array(library, { minLength: NAMES, maxLength: NAMES }),
    edits: fc.array(edit, { minLength: 3, maxLength: 6 }),
  });
  await fc.assert(
    fc.asyncProperty(scenario, async ({ main, libraries, edits }) => {
      const root = mkdtempSync(join(scratch, "graph-"));
      let env = {};
      const carryOut = ({ folder, name, image, env: variables }) => {
        env = variables ?? env;
        if (variables) return;
        const path = folder ? join(root, folder, `lib_${name}.dylib`) : join(root, "main");
        if (!image) return rmSync(path, { force: true });
        writeFileSync(path, render(image, name));
        // As npm leaves every file.
        utimesSync(path, 499162500, 499162500);
      };
      for (const folder of ["early", "late"]) mkdirSync(join(root, folder));
      for (const [name, image] of libraries.entries()) carryOut({ folder: "late", name, image });

      for (const change of [{ name: "m", image: main }, ...edits]) {
        carryOut(change);
        const launch = (pipeline) =>
          compose().run(join(root, "main"), { pipeline, env, cacheDir: join(root, "cache") });
        const [dyld2, dyld3] = [await launch("dyld2"), await launch("dyld3")];
        const result = ({ outcome, exitCode, stdout, images }) => ({ outcome, exitCode, stdout, images });
        expect(result(dyld3)).toEqual(result(dyld2));
        seen[dyld3.outcome]++;
        if (dyld3.closure.used) seen.warm++;
      }
    }),
    { seed: 1, numRuns: 30 },
  );
  // The property would hold emptily if no launch were warm, or if all of them failed.
  expect(Object.keys(seen)).toHaveLength(3);
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
});
