import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { WINDOW_BASE } from "../src/index.ts";
import { ENCODINGS } from "../src/semantics/encodings.ts";
import { buildForLinux, loadElf, runToExit } from "./support/linux.ts";
import { Random } from "./support/random.ts";

const SEED = Number(process.env.ARM64_SEED ?? 1);
const ROUNDS = Number(process.env.ARM64_ROUNDS ?? 1);
/** Each word runs with several sets of operands, since translating it costs more than running it. */
const WORDS_PER_ENCODING = 12;
const STATES_PER_WORD = 8;

/** A state is x0 to x30, sp, NZCV, FPCR and v0 to v31. */
const [SP, NZCV, FPCR, VECTORS, STATE_SIZE] = [248, 256, 264, 272, 784];
const ARENA = WINDOW_BASE + 0x800_0000;
const ARENA_SIZE = 0x14000;

const folder = mkdtempSync(join(tmpdir(), "arm64-oracle-"));
afterAll(() => rmSync(folder, { recursive: true }));

const matches = (word, mask, bits) => (word & mask) >>> 0 === bits;
const isMemory = (word) => matches(word, 0x0a000000, 0x08000000);
const isSystemOrRegisterBranch = (word) => matches(word, 0xfc000000, 0xd4000000);
/** QEMU really signs pointers. */
const isAuthentication = (word) =>
  matches(word, 0xffff0000, 0xdac10000) ||
  matches(word, 0xffe0fc00, 0x9ac03000) ||
  matches(word, 0xff200400, 0xf8200400);
const registerFields = (word) => [0, 5, 10, 16].map((shift) => (word >>> shift) & 31);

function drawWord(random, encoding) {
  const word = random.instruction(encoding);
  // Branches skip one instruction, and literals are nearby code.
  if (matches(word, 0x7c000000, 0x14000000)) return (word & 0xfc000000) | 2;
  if (matches(word, 0x7e000000, 0x36000000)) return (word & 0xfff8001f) | (2 << 5);
  if (matches(word, 0x1c000000, 0x14000000) || matches(word, 0x3b000000, 0x18000000))
    return (word & 0xff00001f) | (2 << 5);
  if (!isMemory(word)) return word;
  // Overlapping registers are unpredictable in some forms, as is anything but 31 in an unused field.
  const unused = !matches(word, 0x3f200000, 0x08000000) ? 0 : word & 0x00c00000 ? 0x1f7c00 : 0x7c00;
  const filled = word | unused | (matches(word, 0xbfe00000, 0x88600000) ? 0x1f0000 : 0);
  const [t, n, t2, m] = registerFields(filled);
  return new Set([t, n, m]).size === 3 && t2 !== t && t2 !== n && (t2 !== m || m === 31)
    ? filled
    : drawWord(random, encoding);
}

function drawState(random, word, background) {
  const state = Buffer.from(background);
  const vectors = random.vectors(4);
  for (const [index, register] of registerFields(word).entries()) {
    state.writeBigUInt64LE(random.integer(random.pick([32, 64, 64])), 8 * register);
    vectors.copy(state, VECTORS + 16 * register, 16 * index, 16 * index + 16);
  }
  // QEMU 7.2 sign-extends the result of the scalar FCVTZS from a half to fixed point, where the rest of Vd must be clear.
  if (matches(word, 0xfff0fc00, 0x5f10fc00)) state[VECTORS + 16 * registerFields(word)[1] + 1] &= 0x7f;
  if (isMemory(word)) {
    const [, base, , index] = registerFields(word);
    const mayBeUnaligned = base !== 31 && word & 0x20000000 && !matches(word, 0x3b200c00, 0x38200000);
    // A compare-and-swap of these must sometimes succeed.
    if (matches(word, 0x3f200000, 0x08200000) && random.below(2))
      state.fill(0, 8 * index, 8 * Math.min(index + 2, 31));
    if (matches(word, 0x3b200c00, 0x38200800))
      state.writeBigInt64LE(BigInt(random.below(200) - (word & 0xa000 ? 100 : 0)), 8 * index);
    state.writeBigUInt64LE(
      BigInt(ARENA + 0x1000 + 16 * random.below(512) + (mayBeUnaligned ? random.below(16) : 0)),
      8 * base,
    );
  }
  state.writeUInt32LE(random.below(16) * 2 ** 28, NZCV);
  // In FJCVTZS, QEMU 7.2 takes a flushed denormal for an exact zero.
  const modes = matches(word, 0xfffffc00, 0x1e7e0000) ? 0x06c80000 : 0x07c80000;
  state.writeUInt32LE(random.below(4) ? 0 : random.word() & modes, FPCR);
  return state;
}

/** LDAPUR and STLUR must be aligned. */
const aligned = (word) => (matches(word, 0x3f200c00, 0x19000000) ? word & ~0x7000 : word) >>> 0;

function transfers(operation) {
  const pairs = (count, line) => Array.from({ length: count }, (_, index) => line(2 * index)).join("\n");
  return `${pairs(16, (v) => `${operation} q${v}, q${v + 1}, [x0, ${VECTORS + 16 * v}]`)}
    ${pairs(14, (x) => `${operation} x${x + 2}, x${x + 3}, [x0, ${8 * x + 16}]`)}`;
}

/**
 * Runs each word on its states, replacing them with the results, then writes those and the memory that it used.
 * Each word is in a function of its own, so that it is translated at once.
 */
function program(words, statesPath, stateBytes) {
  const write = (label, size) => `mov x0, 1; adrp x1, ${label}; ldr x2, =${size}; mov x8, 64; svc 0`;
  const cases = words.map(
    (word) => `bl 1f; 1: bl load; adrp x30, spare; ldr x30, [x30]
      .inst ${word}; add x0, x0, 1
      msr tpidr_el0, x30; adrp x30, spare; str x0, [x30]; bl save; cbnz x0, 1b`,
  );
  return `.globl _start
    _start: adrp x0, states; adrp x1, spare; stp x0, xzr, [x1, 8]
    ${cases.join("\n")}
    ${write("states", stateBytes)}; ${write("arena", ARENA_SIZE)}; mov x0, 0; mov x8, 93; svc 0
    .ltorg
    load: adrp x1, spare; ldr x0, [x1, 8]; ldp x2, x3, [x0, 240]; str x2, [x1]; mov sp, x3
      ldp x2, x3, [x0, ${NZCV}]; msr nzcv, x2; msr fpcr, x3; clrex
      ${transfers("ldp")}; ldp x0, x1, [x0]; ret
    save: adrp x0, spare; ldr x0, [x0, 8]; str x1, [x0, 8]
      ${transfers("stp")}
      adrp x1, spare; ldr x2, [x1]; str x2, [x0]; mrs x2, tpidr_el0; mov x3, sp; stp x2, x3, [x0, 240]
      mrs x2, nzcv; str x2, [x0, ${NZCV}]
      add x0, x0, ${STATE_SIZE}; ldr x2, [x1, 16]; add x2, x2, 1; stp x0, x2, [x1, 8]; and x0, x2, ${STATES_PER_WORD - 1}; ret
    .data; .p2align 12; spare: .space 4096; states: .incbin "${statesPath}"
    .section .arena, "aw"; arena: .incbin "${statesPath}", 0, ${ARENA_SIZE / 2}; .space ${ARENA_SIZE / 2}`;
}

function describeState(state, word) {
  const hex = (offset, size) =>
    Buffer.from(state.subarray(offset, offset + size))
      .reverse()
      .toString("hex");
  const registers = registerFields(word).map(
    (n) => `x${n}=${hex(8 * n, 8)} v${n}=${hex(VECTORS + 16 * n, 16)}`,
  );
  return [...registers, `sp=${hex(SP, 8)} nzcv=${hex(NZCV, 4)} fpcr=${hex(FPCR, 4)}`].join("\n");
}

/** The first difference for each of the first few encodings that have one. */
function differences(words, states, expected, actual) {
  const found = new Map();
  for (const [index, before] of states.entries()) {
    const [want, got] = [expected, actual].map((all) =>
      all.subarray(index * STATE_SIZE, (index + 1) * STATE_SIZE),
    );
    const word = words[Math.floor(index / STATES_PER_WORD)];
    const key = Math.floor(index / STATES_PER_WORD / WORDS_PER_ENCODING);
    if (want.equals(got) || found.has(key) || found.size >= 8) continue;
    const [input, ...outputs] = [before, want, got].map((state) => describeState(state, word).split("\n"));
    const changed = (lines, others) => lines.filter((line) => !others.includes(line));
    found.set(
      key,
      [
        `word 0x${word.toString(16)}`,
        ...input,
        `QEMU ${changed(...outputs)}`,
        `ours ${changed(...outputs.toReversed())}`,
      ].join("\n"),
    );
  }
  return [...found.values()].join("\n\n");
}

test.each(Array.from({ length: ROUNDS }, (_, round) => SEED + round))(
  "both tiers match QEMU on every encoding, with seed %i",
  async (seed) => {
    const random = new Random(seed);
    const words = ENCODINGS.filter(
      ({ bits }) => !isSystemOrRegisterBranch(bits) && !isAuthentication(bits),
    ).flatMap((encoding) =>
      Array.from({ length: WORDS_PER_ENCODING }, () => aligned(drawWord(random, encoding))),
    );
    const background = random.vectors(STATE_SIZE / 16).fill(0, NZCV, VECTORS);
    const states = words.flatMap((word) =>
      Array.from({ length: STATES_PER_WORD }, () => drawState(random, word, background)),
    );
    const [statesPath, source, executable] = ["states", "cases.s", "cases"].map((name) => join(folder, name));
    writeFileSync(statesPath, Buffer.concat(states));
    writeFileSync(source, program(words, statesPath, states.length * STATE_SIZE));
    buildForLinux(source, executable, [`-Wl,--section-start=.arena=0x${ARENA.toString(16)}`]);
    const expected = execFileSync("qemu-aarch64", ["-cpu", "max,sve=off", executable], {
      cwd: folder,
      maxBuffer: 1 << 30,
    });

    const counts = [];
    for (const translates of [false, true]) {
      const cpu = loadElf(readFileSync(executable));
      if (translates) await cpu.enableTranslation({ threshold: 1 });
      const actual = runToExit(cpu);
      expect(differences(words, states, expected, actual)).toBe("");
      expect(actual.equals(expected), "memory").toBe(true);
      counts.push(cpu.instructions);
    }
    expect(counts[1]).toBe(counts[0]);
  },
);
