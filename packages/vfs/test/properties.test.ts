import * as fs from "node:fs";
import { join } from "node:path";
import type { GuestFileSystem } from "@premain/phase/guest";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { folderWith, guestOn, ON_WINDOWS, outcome, readTree, type Tree, text, writeTree } from "./support.ts";

const name = fc.constantFrom("pm-a", "pm-b", "pm-c");
const pathOf = (part: fc.Arbitrary<string>, maxLength: number) =>
  fc.array(part, { minLength: 1, maxLength }).map((parts) => parts.join("/"));
const plainPath = pathOf(name, 2);
const windingPath = pathOf(fc.oneof(name, name, fc.constantFrom("..", ".", "./", "mount")), 5);
const settings = { seed: 20, numRuns: 80 };

type Step = readonly [
  verb: "write" | "mkdir" | "rmdir" | "unlink" | "rename" | "symlink" | "link",
  string,
  string,
];
const verb = fc.constantFrom(
  "write",
  "mkdir",
  "mkdir",
  "rmdir",
  "unlink",
  "rename",
  "rename",
  "symlink",
  "link",
);

function inGuest(files: GuestFileSystem, [verb, path, other]: Step) {
  return outcome(() => {
    if (verb === "write") files.writeFile(path, Buffer.from(other));
    else if (verb === "mkdir") files.makeDirectory(path);
    else if (verb === "rmdir") files.removeDirectory(path);
    else if (verb === "unlink") files.unlink(path);
    else files[verb](other, path);
  });
}

function onHost(root: string, [verb, relative, other]: Step) {
  const path = `${root}/${relative}`;
  return outcome(() => {
    if (verb === "write") fs.writeFileSync(path, other);
    else if (verb === "symlink") fs.symlinkSync(other, path);
    else if (verb === "rename") fs.renameSync(`${root}/${other}`, path);
    // Darwin's `link` follows a symlink.
    else if (verb === "link") fs.linkSync(fs.realpathSync.native(`${root}/${other}`), path);
    else ({ mkdir: fs.mkdirSync, rmdir: fs.rmdirSync, unlink: fs.unlinkSync })[verb](path);
  });
}

function guestTree(files: GuestFileSystem, prefix = ""): Tree {
  const tree: Tree = {};
  for (const { name, kind } of files.list(`./${prefix}`)) {
    const path = prefix + name;
    if (kind === "directory") Object.assign(tree, { [path]: null }, guestTree(files, `${path}/`));
    else
      tree[path] = kind === "symlink" ? { link: files.readLink(path) } : (text(files.readFile(path)) ?? "");
  }
  return tree;
}

describe.skipIf(ON_WINDOWS)("against the host's kernel", () => {
  test("paths resolve alike, through any links", () => {
    const building = fc.array(
      fc.tuple(
        fc.constantFrom("mkdir", "mkdir", "write", "symlink", "symlink"),
        plainPath,
        windingPath,
        fc.boolean(),
      ),
      { minLength: 6, maxLength: 14 },
    );
    let found = 0;
    const property = fc.property(building, fc.array(windingPath, { minLength: 30 }), (steps, paths) => {
      const root = join(folderWith({ mount: null }), "mount");
      for (const [verb, path, other, absolute] of steps) {
        // Writing through a link could leave the test's folder.
        if (path.includes("/") && outcome(() => fs.lstatSync(join(root, path, "..")).isDirectory()) !== true)
          continue;
        if (fs.lstatSync(join(root, path), { throwIfNoEntry: false })) continue;
        onHost(root, [verb, path, absolute ? `${root}/${other}` : other]);
      }
      const { files } = guestOn({ userMounts: [{ host: root, writable: false }] }, root);
      for (const path of paths) {
        const expected = outcome(
          () => fs.statSync(`${root}/${path}`) && fs.realpathSync.native(`${root}/${path}`),
        );
        expect(
          outcome(() => files.realPath(path)),
          path,
        ).toBe(expected);
        if (expected?.startsWith(`${root}/`)) found++;
      }
    });
    fc.assert(property, settings);
    expect(found).toBeGreaterThan(50);
  });

  test("changes succeed alike and leave the same tree, in memory and in a writable mount", () => {
    const property = fc.property(
      fc.array(fc.tuple(verb, plainPath, plainPath), { minLength: 30 }),
      (steps) => {
        const [reference, mounted] = [folderWith(), folderWith()];
        const inMemory = guestOn({}).files;
        const inMount = guestOn({ userMounts: [{ host: mounted, guest: "/m", writable: true }] }, "/m").files;
        for (const step of steps) {
          const fails = onHost(reference, step) !== undefined;
          const [first, second] = [inGuest(inMemory, step), inGuest(inMount, step)];
          expect([first !== undefined, second], step.join(" ")).toEqual([fails, first]);
        }
        expect(guestTree(inMemory)).toEqual(readTree(reference));
        expect(readTree(mounted)).toEqual(readTree(reference));
      },
    );
    fc.assert(property, settings);
  });

  test("nothing that a guest does reads, changes or leaves a link to what lies beside its mount", () => {
    const outside = { "pm-a": "private", "pm-b/pm-c": "private" };
    const steps = fc.array(
      fc.tuple(verb, fc.oneof(plainPath, windingPath), fc.oneof(plainPath, windingPath)),
      { minLength: 40 },
    );
    const property = fc.property(steps, fc.boolean(), (steps, hasOwnLinks) => {
      const base = folderWith(outside);
      const before = readTree(base);
      const root = writeTree(join(base, "mount"), { "pm-c/pm-c": null });
      if (hasOwnLinks) writeTree(root, { "pm-a": { link: "../pm-a" }, "pm-b": { link: join(base, "pm-b") } });
      const { files } = guestOn({ userMounts: [{ host: root, writable: true }] }, root);
      for (const step of steps) {
        inGuest(files, step);
        expect(outcome(() => text(files.readFile(step[2])))).not.toBe("private");
      }
      for (const path of hasOwnLinks ? [] : Object.keys(readTree(root)))
        expect(outcome(() => `${fs.realpathSync.native(join(root, path))}/`)).toSatisfy(
          (real: string) => real.startsWith("E") || real.startsWith(`${root}/`),
        );
      fs.rmSync(root, { recursive: true });
      expect(readTree(base)).toEqual(before);
    });
    fc.assert(property, settings);
  });
});
