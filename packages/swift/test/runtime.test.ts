import { expect, test } from "vitest";
import { runFixture } from "../../../fixtures/harness.ts";
import { linesOf } from "../../../fixtures/scratch.ts";

test("counts references, and a weak one outlives its object as nil", async () => {
  const report = await runFixture("swift/objects");
  expect(report.exitCode).toBe(0);
  expect(linesOf(report)).toEqual([
    ...["two: 2, unique 0", "one: 1, unique 1", "deinit", "freed: 1"],
    ...["deinit", "tagged: e100000000000007"],
    ...["weak: 1", "deinit", "after: 0x0", "freed: 1", "foreign: 1", "after: 0x0"],
    ...["copied: 1, value at 16", "one box left", "deinit"],
    "once",
  ]);
});

test.each([
  [
    "objects",
    "conflict",
    "aborted",
    /Simultaneous accesses to 0x\w+, but modification requires exclusive access/,
  ],
  [
    "objects",
    "unowned",
    "aborted",
    /Attempted to read an unowned reference but object 0x\w+ was already deallocated/,
  ],
  ["values", "cast", "aborted", /Could not cast value of type 'Swift.Int' \(0x\w+\) to 'Swift.String'/],
  ["values", "index", "aborted", /Fatal error: Index out of range/],
  ["values", "protocol", "unmodelled", /conforms to Swift.CustomReflectable/],
  ["tasks", "twice", "aborted", /SWIFT TASK CONTINUATION MISUSE/],
  ["types", "7Combine4JustVySiG", "unmodelled", /the Swift type Combine.Just/],
  ["types", "SaySi", "unmodelled", /the mangled Swift name SaySi/],
  ["types", `Si${"Sg".repeat(200)}`, "limit", /levels of nesting/],
  ["types", "S999999999i", "limit", /parts in a mangled Swift name/],
])("%s, case %#, stops with its reason", async (fixture, argument, outcome, message) => {
  const report = await runFixture(`swift/${fixture}`, { args: [argument], pipeline: "dyld2" });
  expect(report.outcome).toBe(outcome);
  expect(report.stop.message).toMatch(message);
});

// Size, stride and extra inhabitants follow Swift's "Type Layout", and the spellings its "Mangling".
const POINTER = 2 ** 31 - 1;
const TYPES = [
  ["Si", 8, 8, 0, "Swift.Int"],
  ["SiSg", 9, 16, 0, "Swift.Optional<Swift.Int>"],
  ["SiSgSg", 10, 16, 0, "Swift.Optional<Swift.Optional<Swift.Int>>"],
  ["SbSg", 1, 1, 253, "Swift.Optional<Swift.Bool>"],
  ["SSSg", 16, 16, POINTER - 1, "Swift.Optional<Swift.String>"],
  ["SVSg", 8, 8, 0, "Swift.Optional<Swift.UnsafeRawPointer>"],
  ["yt", 0, 1, 0, "()"],
  ["ytSg", 1, 1, 0, "Swift.Optional<()>"],
  ["Si_Sbt", 9, 16, 254, "(Swift.Int, Swift.Bool)"],
  ["Sb4flag_Si5countt", 16, 16, 254, "(flag: Swift.Bool, count: Swift.Int)"],
  ["yp", 32, 32, POINTER, "Any"],
  ["yXl", 8, 8, POINTER, "Swift.AnyObject"],
  ["s5Error_p", 8, 8, POINTER, "Swift.Error"],
  ["s7CVarArg_s5Errorp", 48, 48, POINTER, "Swift.CVarArg & Swift.Error"],
  ["s5Error_pXp", 16, 16, POINTER, "Swift.Error.Type"],
  ["Sim", 8, 8, POINTER, "Swift.Int.Type"],
  ["SSSi_SbtKc", 16, 16, POINTER, "(Swift.Int, Swift.Bool) throws -> Swift.String"],
  ["yyXC", 8, 8, POINTER, "@convention(c) () -> ()"],
  ["SDyS2SG", 8, 8, POINTER, "Swift.Dictionary<Swift.String, Swift.String>"],
  ["SaySiG_AAt", 16, 16, POINTER, "(Swift.Array<Swift.Int>, Swift.Array<Swift.Int>)"],
  ["s6ResultOySis5Error_pG", 9, 16, 254, "Swift.Result<Swift.Int, Swift.Error>"],
  ["So8NSObjectC", 8, 8, POINTER, "NSObject"],
  ["8Dispatch0A4TimeV", 8, 8, 0, "Dispatch.DispatchTime"],
];

test("makes types from their mangled names", async () => {
  const report = await runFixture("swift/types", { args: TYPES.map(([mangled]) => mangled) });
  expect(linesOf(report)).toEqual(
    TYPES.map(([, size, stride, spare, name]) => `${size} ${stride} ${spare}: ${name}`),
  );
});

test("instantiates a generic struct once for each argument, with its conditional conformance", async () => {
  const report = await runFixture("swift/generics");
  expect(linesOf(report)).toEqual([
    ...["instantiate", "state while completing: 0xff"],
    ...["4Tree4NodeVys5Int16VG: Tree.Node<Swift.Int16>", "offsets 0 2 8, size 16, sides 4"],
    ...["instantiate", "state while completing: 0xff"],
    ...["4Tree4NodeVyypG: Tree.Node<Any>", "offsets 0 8 40, size 48, sides 0"],
    "same: 1",
    "value: Tree.Node<Swift.Int16>(flag: true, value: -7, children: [])",
    "existential: Tree.Shape",
  ]);
});

test("strings have Swift's representations, and values cast, bridge and print as in Swift", async () => {
  const report = await runFixture("swift/values");
  expect(linesOf(report)).toEqual([
    "small: 00006f6c6ca9c368 a600000000000000",
    "literal: d000000000000015, form 8",
    "native: 300000000000001b, form 0",
    "copy: héllosixteen or more bytes",
    "changed: héllosixteen or more bytes!",
    "characters: 2 2",
    "canonically equal: 1",
    // SE-0170: a number crosses only if it is exact.
    ...["Si: 300", "s5UInt8V: fails", "Si: fails", "Sf: 2.5", "Sd: 1e+16", "Sb: true", "Sb: fails"],
    'SS: "a \\"b\\"\\n"',
    ...["SiSg: fails", "SiSgSg: Optional(Optional(7))", "SaySiG: [1, 2]", "SaySiG: fails"],
    ...['SDySSSaySSGG: ["key": ["value"]]', "SDySSypG: [:]", "ShySdG: [3.0]"],
    's11AnyHashableV: AnyHashable("key")',
    ...["10Foundation3URLV: https://example.com/a", "10Foundation4DataV: 24 bytes"],
    ...["Int as Double: 0", "boxed: (1, true)", "unboxed: 1"],
    "bridged: one|a string too long to be small",
    '["one", "a string too long to be small"] & nil',
    "format: -2 and 2.50",
  ]);
});

test("tasks sleep, wait for each other and for continuations, and hop between executors", async () => {
  const report = await runFixture("swift/tasks");
  expect(linesOf(report)).toEqual([
    "value: 40 after 2 s, main thread 0",
    "actor: 42, 1",
    "main actor: main thread 1, 1",
  ]);
});

test("hashes are keyed by the seed, unless SWIFT_DETERMINISTIC_HASHING is set", async () => {
  const hash = async (options) =>
    (await runFixture("swift/values", { args: ["hash"], pipeline: "dyld2", ...options })).stdout;
  // CPython's `hash(bytes(range(8)))` with PYTHONHASHSEED=0, which is SipHash-1-3 with a key of zeros.
  expect(await hash({ env: { SWIFT_DETERMINISTIC_HASHING: "1" } })).toBe("-1525574692105212182\n");
  expect(await hash({ seed: 1 })).not.toBe(await hash({ seed: 2 }));
});
