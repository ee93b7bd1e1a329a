import { isProcessEnd, loader, long, none, ptr } from "@premain/phase/guest";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fixturePath } from "../../../fixtures/harness.ts";
import { callSwift } from "../src/abi/convention.ts";
import { demangle } from "../src/abi/demangle.ts";
import { NO_PARAMETERS, resolveType } from "../src/metadata/lookup.ts";
import { layoutOf } from "../src/metadata/type-layout.ts";
import { copyValue, destroyValue, payloadCase, setPayloadCase } from "../src/metadata/values.ts";
import { characters } from "../src/stdlib/characters.ts";
import { describeFloat } from "../src/stdlib/numbers.ts";
import { SipHash } from "../src/stdlib/siphash.ts";
import { append, makeString, string, textAt } from "../src/stdlib/string-storage.ts";
import { runAtExit } from "./in-guest.ts";

const SETTINGS = { seed: 1, numRuns: 200 };
const samples = (arbitrary, numRuns = 40) => fc.sample(arbitrary, { seed: 1, numRuns });
const typeOf = (guest, mangled) => resolveType(guest, demangle(mangled), NO_PARAMETERS);

async function inGuest(task) {
  let finished = false;
  await runAtExit(fixturePath("swift/types"), function* (guest) {
    yield* task(guest);
    finished = true;
  });
  expect(finished).toBe(true);
}

// CPython's `hash(bytes(range(length)))` with PYTHONHASHSEED=0.
test.each([
  [1, 7541581120933061747n],
  [7, 3389392686435873370n],
  [9, 8471974163824919394n],
  [16, -8542738587087157833n],
  [63, 4061470857350050649n],
])("SipHash-1-3 of %i bytes is CPython's, however they are split", (length, expected) => {
  const bytes = Uint8Array.from({ length }, (_, index) => index);
  for (let split = 0; split <= length; split++) {
    const hash = SipHash.keyed(0n, 0n)
      .update(bytes.subarray(0, split))
      .update(bytes.subarray(split))
      .finish();
    expect(BigInt.asIntN(64, hash)).toBe(expected);
  }
});

test("a floating-point number's description reads back as the same number", () => {
  const finite = { noNaN: true, noDefaultInfinity: true };
  fc.assert(
    fc.property(fc.double(finite), fc.float(finite), (wide, narrow) => {
      expect(Number(describeFloat(wide))).toBe(wide);
      expect(Math.fround(Number(describeFloat(narrow, true)))).toBe(narrow);
    }),
    SETTINGS,
  );
  expect([1, 1e15, 1e16, 1e-4, 1e-5].map((each) => describeFloat(each))).toEqual([
    "1.0",
    "1000000000000000.0",
    "1e+16",
    "0.0001",
    "1e-05",
  ]);
  expect(describeFloat(Math.fround(0.1), true)).toBe("0.1");
});

test("the shortcut for ASCII splits characters as Unicode does", () => {
  const segmenter = new Intl.Segmenter("en");
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom("\r", "\n", "a", " ", "\0") }), (text) => {
      expect(characters(text)).toEqual(Array.from(segmenter.segment(text), ({ segment }) => segment));
    }),
    SETTINGS,
  );
});

test("a long text splits into the same characters as it would all at once", () => {
  const segmenter = new Intl.Segmenter("en");
  const scalar = fc.constantFrom(..."aé\r\n\u0301\u200d👩🏽🇫🇷\u1100\u1161\u0600क\u094d");
  const run = fc
    .tuple(scalar, fc.constantFrom(1, 1, 1, 2, 3, 255, 600))
    .map(([each, count]) => each.repeat(count));
  fc.assert(
    fc.property(fc.array(run, { minLength: 10, maxLength: 30 }), (runs) => {
      const text = runs.join("");
      expect(characters(text)).toEqual(Array.from(segmenter.segment(text), ({ segment }) => segment));
    }),
    { ...SETTINGS, numRuns: 60 },
  );
});

test("any text is a type, or is refused by name", () => {
  const unit = fc.constantFrom(..."SAGgyitp_cmxqQzXl0123HCVaBKd");
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 12 }), (text) => {
      try {
        return typeof demangle(text).kind === "string";
      } catch (error) {
        return isProcessEnd(error);
      }
    }),
    { ...SETTINGS, numRuns: 5000 },
  );
});

test("an enum's case reads back, whatever its payload and however many cases it has", () =>
  inGuest(function* (guest) {
    const payloads = [
      "yt",
      "Sb",
      "s4Int8V",
      "s5Int16V",
      "Si",
      "SS",
      "SV",
      "SbSg",
      "Si_Sbt",
      "10Foundation4DataV",
      "s6ResultOySis5Error_pG",
    ];
    const value = guest.heap.allocate(32);
    const choices = fc.tuple(fc.constantFrom(...payloads), fc.oneof(fc.nat(300), fc.nat(100_000)), fc.nat());
    for (const [mangled, most, chosen] of samples(choices, 500)) {
      const [type, emptyCases] = [yield* typeOf(guest, mangled), most + 1];
      guest.memory.fill(value, 0xa5, 32);
      yield* setPayloadCase(guest, type, value, 1 + (chosen % emptyCases), emptyCases);
      expect(yield* payloadCase(guest, type, value, emptyCases)).toBe(1 + (chosen % emptyCases));
      expect(guest.memory.u8(value + layoutOf(guest, type).size + 4)).toBe(0xa5);
    }
  }));

test("appending to a string never changes a copy of it", () =>
  inGuest(function* (guest) {
    const type = yield* typeOf(guest, "SS");
    for (const steps of samples(fc.array(fc.tuple(fc.string({ unit: "grapheme" }), fc.boolean())))) {
      const value = guest.heap.allocate(16);
      const copies = new Map();
      let text = "";
      guest.memory.store(string, value, makeString(guest, ""));
      for (const [piece, isCopied] of steps) {
        yield* append(guest, value, Buffer.from(piece));
        text += piece;
        if (!isCopied) continue;
        const copy = guest.heap.allocate(16);
        yield* copyValue(guest, type, copy, value);
        copies.set(copy, text);
      }
      for (const [copy, expected] of [[value, text], ...copies]) expect(textAt(guest, copy)).toBe(expected);
    }
  }));

test("a dictionary behaves as a Map, and its copies keep their entries", () =>
  inGuest(function* (guest) {
    const { memory, heap } = guest;
    const [type, integer] = [yield* typeOf(guest, "SDyS2iG"), yield* typeOf(guest, "Si")];
    const symbol = (name) => loader(guest).systemSymbol(name);
    const [key, optional] = [heap.allocate(8), heap.allocate(9)];
    const step = fc.tuple(fc.nat(24), fc.option(fc.nat(), { freq: 3 }), fc.nat(9));
    for (const steps of samples(fc.array(step, { minLength: 60, maxLength: 120 }), 12)) {
      const self = heap.allocate(8);
      const entries = new Map();
      const versions = new Map([[self, entries]]);
      memory.setPointer(self, symbol("_swiftEmptyDictionarySingleton"));
      for (const [number, value, chance] of steps) {
        memory.store(long, key, number);
        memory.store(long, optional, value ?? 0);
        memory.setU8(optional + 8, Number(value === null));
        yield* callSwift(
          guest,
          symbol("$sSDyq_Sgxcis"),
          { self },
          [ptr, ptr, ptr],
          none,
          optional,
          key,
          type,
        );
        if (value === null) entries.delete(number);
        else entries.set(number, value);
        if (chance > 0) continue;
        const copy = heap.allocate(8);
        yield* copyValue(guest, type, copy, self);
        versions.set(copy, new Map(entries));
      }
      for (const [version, expected] of versions) {
        const storage = memory.pointer(version);
        expect(memory.load(long, storage + 16)).toBe(expected.size);
        for (let number = 0; number <= 24; number++) {
          memory.store(long, key, number);
          yield* callSwift(
            guest,
            symbol("$sSDyq_Sgxcig"),
            { result: optional },
            [ptr, ptr, ptr, ptr],
            none,
            key,
            storage,
            integer,
            integer,
          );
          expect(memory.u8(optional + 8) ? undefined : memory.load(long, optional)).toBe(
            expected.get(number),
          );
        }
        yield* destroyValue(guest, type, version);
      }
    }
  }));
