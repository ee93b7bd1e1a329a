import { readFileSync } from "node:fs";
import fc from "fast-check";
import { marked } from "marked";
import { describe, expect, test } from "vitest";
import {
  checkBudget,
  diffMarkdown,
  diffProfiles,
  outlineDiff,
  parseBudget,
  parseProfile,
} from "../src/compare/index.ts";
import { bytesOf, reportOf } from "./profiling.ts";

/** Written by the first release. It must never be regenerated. */
const VERSION_1 = readFileSync(new URL("saved-profile-1.json", import.meta.url));
const saved = parseProfile(VERSION_1, "saved.json");
const budgetOf = (value) => parseBudget(bytesOf(value), "budget.json");
const withTotals = (totals, complete = true) => ({
  ...saved,
  preMain: { complete },
  totals: { ...saved.totals, ...totals },
});
const constructorOf = (name, instructions) => ({
  image: "Shop",
  kind: "constructor",
  name,
  instructions,
  hostCalls: 0,
  complete: true,
});
const brief = (changes, key) =>
  changes.map(({ change, before, after }) => `${change} ${(after ?? before)[key]}`);

describe("diff", () => {
  test("shows a planted slow +load first, and it fails a budget", async () => {
    const [before, after] = [await reportOf("earlier/Shop.app"), await reportOf("later/Shop.app")];
    const diff = diffProfiles(before, after, budgetOf({ dylibs: 6, growth: { instructions: "5%" } }));
    expect(brief(diff.changes.initializers, "name")).toEqual([
      "added +[Analytics load]",
      "added +[UIViewController(Kit) load]",
    ]);
    expect(brief(diff.changes.images, "name")).toEqual(["changed Kit"]);
    expect(brief(diff.changes.swizzles, "with")).toEqual(["added kit_viewDidLoad"]);
    expect(brief(diff.changes.advice, "code")).toEqual(["added heavy-initializer", "added swizzle-conflict"]);
    expect(diff.budget.checks.map(({ metric, passes }) => [metric, passes])).toEqual([
      ["instructions", false],
      ["dylibs", true],
    ]);
    expect(brief(diffProfiles(after, before).changes.initializers, "name")[0]).toBe(
      "removed +[Analytics load]",
    );
    expect(diffProfiles(parseProfile(bytesOf(before), "a"), parseProfile(bytesOf(after), "b"))).toEqual(
      diffProfiles(before, after),
    );
  });

  test("finds no change in a program that was renamed, or whose stripped functions moved", async () => {
    expect(
      diffProfiles(await reportOf("counted"), await reportOf("counted-opcodes")).changes.initializers,
    ).toEqual([]);
    const before = {
      ...saved,
      initializers: [constructorOf("Shop+0x100", 5), constructorOf("Shop+0x200", 7)],
    };
    const after = {
      ...saved,
      initializers: [
        constructorOf("Shop+0x100", 900),
        constructorOf("Shop+0x180", 5),
        constructorOf("Shop+0x280", 7),
      ],
    };
    expect(diffProfiles(before, after).changes.initializers).toEqual([
      { change: "added", after: after.initializers[0] },
    ]);
    expect(outlineDiff(diffProfiles(saved, saved))).toMatchObject({
      tables: [],
      sentences: [expect.stringContaining("Launch is unchanged")],
    });
  });

  test("the changes account for the whole difference, whatever names repeat", () => {
    const lists = fc.array(
      fc
        .tuple(fc.constantFrom("a", "b", "Shop+0x1", "Shop+0x2"), fc.nat(3))
        .map(([name, cost]) => constructorOf(name, cost)),
    );
    const total = (list) => list.reduce((sum, each) => sum + (each ? each.instructions + 1000 : 0), 0);
    fc.assert(
      fc.property(lists, lists, (before, after) => {
        const changes = diffProfiles({ ...saved, initializers: before }, { ...saved, initializers: after })
          .changes.initializers;
        expect(total(changes.map((each) => each.after)) - total(changes.map((each) => each.before))).toBe(
          total(after) - total(before),
        );
        expect(
          diffProfiles({ ...saved, initializers: before }, { ...saved, initializers: before.toReversed() })
            .changes.initializers,
        ).toEqual([]);
      }),
      { seed: 7 },
    );
  });

  test("names stay text in Markdown", () => {
    const pieces = [
      "<img src=x>",
      "[a](b)",
      "-[A b]",
      "`",
      "``",
      "|",
      "\\",
      "\n",
      "\n# ",
      "*",
      "_",
      "~",
      "@team",
      "#1",
      "www.a.b",
      "http://a.b",
      "a@b.c",
      "&amp;",
      " ",
      "a",
      ":+1:",
    ];
    const tags = (name) => {
      const after = {
        ...saved,
        target: name,
        initializers: [...saved.initializers, { ...constructorOf(name, 9), image: name }],
      };
      const html = marked.parse(diffMarkdown(diffProfiles(saved, after)));
      expect(html.replace(/<code>.*?<\/code>|&#39;/g, "")).not.toMatch(/[@#]|:\+1:/);
      return html.match(/<(?!\/?code>)[^>]*>/g);
    };
    const expected = tags("plain");
    fc.assert(
      fc.property(
        fc.array(fc.constantFrom(...pieces)),
        (name) => expect(tags(name.join(""))).toEqual(expected) && true,
      ),
      { seed: 7, numRuns: 300 },
    );
  });

  test("Markdown fits in a GitHub comment", () => {
    const long = (index) => `${"<a> ".repeat(2000)}${index}`;
    const many = (make) => Array.from({ length: 300 }, (_, index) => make(long(index)));
    const after = {
      ...saved,
      images: many((name) => ({ name, path: name, system: true })),
      initializers: many((name) => ({ ...constructorOf(name, 1), image: name })),
      lifecycle: many((name) => ({ ...constructorOf(name, 1), receiver: name })),
      swizzles: many((name) => ({ class: name, selector: name, with: name, by: name })),
      diagnostics: many((message) => ({ code: "x", severity: "note", message })),
    };
    expect(diffMarkdown(diffProfiles(saved, after)).length).toBeLessThan(65_536);
  });
});

describe("budgets", () => {
  test.each([
    [{ instructions: 1000 }, 1000, true],
    [{ instructions: 1000 }, 1001, false],
    [{ growth: { instructions: 0 } }, 1000, true],
    [{ growth: { instructions: 10 } }, 1011, false],
    [{ growth: { instructions: "0.7%" } }, 1007, true],
    [{ growth: { instructions: "0.7%" } }, 1008, false],
    [{ growth: { instructions: "0%" } }, 3, true],
  ])("%j, from 1,000 to %i, passes: %s", (budget, instructions, passes) => {
    expect(
      checkBudget(budgetOf(budget), withTotals({ instructions }), withTotals({ instructions: 1000 })),
    ).toMatchObject({ passes, lowerBound: false });
  });

  test("one that a lower bound meets says so", () => {
    const partial = withTotals({ instructions: 10 }, false);
    expect(checkBudget({ instructions: 10 }, partial)).toMatchObject({
      passes: true,
      lowerBound: true,
      message: expect.stringContaining("lower bound"),
    });
    expect(checkBudget({ instructions: 9 }, partial).passes).toBe(false);
    expect(checkBudget({ dylibs: 9 }, partial).lowerBound).toBe(false);
    expect(
      checkBudget({ growth: { instructions: 5 } }, withTotals({ instructions: 10 }), partial).lowerBound,
    ).toBe(true);
  });

  test("limits on growth are never skipped in silence", () => {
    expect(checkBudget({ dylibs: 9, growth: { dylibs: 0 } }, saved).message).toContain(
      "left to premain diff",
    );
    expect(() => checkBudget({ growth: { dylibs: 0 } }, saved)).toThrow("use premain diff");
  });

  test.each([
    [{ instrucions: 1 }, 'unknown key "instrucions". Did you mean "instructions"?'],
    [{ max_host_calls: 1 }, 'Did you mean "hostCalls"?'],
    [{ growth: { dylib: 1 } }, '"growth" has an unknown key "dylib". Did you mean "dylibs"?'],
    [{ speed: 1 }, "The keys are: instructions, "],
    ['{"__proto__": 1}', 'unknown key "__proto__"'],
    [{ dylibs: "6" }, '"dylibs" must be a number, without quotes, not "6"'],
    [{ dylibs: null }, '"dylibs" must be a number'],
    [{ dylibs: -1 }, '"dylibs" cannot be negative'],
    [{ growth: { instructions: 0.05 } }, '"growth.instructions" must be a whole number, or a percentage'],
    [{ growth: { instructions: "5" } }, 'a percentage such as "5%"'],
    [{ growth: "5%" }, '"growth" must be Object'],
    [{}, "sets no limit"],
    [[], "must hold one JSON object"],
    [{ schemaVersion: 2, future: 1 }, "needs a newer premain"],
    ["", "budget.json is empty"],
    ['{\n"dylibs": 6,\n}', /trailing commas: .* on line 3/],
  ])("%j is refused", (budget, message) => {
    expect(() => budgetOf(budget)).toThrow(message);
  });
});

describe("files", () => {
  test("a byte order mark and CRLF change nothing, and UTF-16 is named", () => {
    const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    expect(parseProfile(Buffer.from(windows(VERSION_1.toString())), "a")).toEqual(saved);
    expect(budgetOf(windows('{\n"dylibs": 6\n}\n'))).toEqual({ dylibs: 6 });
    for (const parse of [parseProfile, parseBudget])
      expect(() => parse(Buffer.from(windows("{}"), "utf16le"), "a")).toThrow("> writes UTF-16");
  });

  test("a saved profile may gain fields, but not lose them", () => {
    const document = JSON.parse(VERSION_1);
    expect(parseProfile(bytesOf({ ...document, future: 1 }), "a")).toEqual(saved);
    expect(() => parseProfile(bytesOf({ ...document, command: undefined }), "a")).toThrow(
      "a is not a profile",
    );
    expect(() => parseProfile(bytesOf({ ...document, initializers: [{}] }), "a")).toThrow(
      'a: "initializers.0.image" is missing',
    );
  });

  test("any JSON is read or refused with a message", () => {
    const document = JSON.parse(VERSION_1);
    const attempt = (read) => {
      try {
        read();
      } catch (error) {
        expect(error.name).toBe("InputError");
      }
    };
    fc.assert(
      fc.property(fc.constantFrom(...Object.keys(document)), fc.jsonValue(), (key, value) => {
        attempt(() =>
          diffMarkdown(diffProfiles(parseProfile(bytesOf({ ...document, [key]: value }), "a"), saved)),
        );
        attempt(() => checkBudget(budgetOf({ growth: value }), saved, saved));
      }),
      { seed: 7, numRuns: 300 },
    );
  });
});
