import { expect, test } from "vitest";
import { decodes } from "../src/index.ts";
import { ENCODINGS } from "../src/semantics/encodings.ts";
import { disassemble } from "./support/llvm.ts";
import { Random } from "./support/random.ts";

/** Privileged instructions, and system registers that user code cannot reach. */
const isSystem = (word) =>
  word >>> 24 === 0xd4 || word >>> 24 === 0xd5 || (word & 0xfec00000) >>> 0 === 0xd6800000;

test("the words that decode are those that LLVM knows for the same features", () => {
  const random = new Random(7);
  const anyWords = Array.from({ length: 60_000 }, () => random.word());
  // One bit away from an encoding is where a pattern is most likely to be too wide or too narrow.
  const nearWords = ENCODINGS.flatMap(({ mask, bits }) =>
    Array.from(
      { length: 200 },
      (_, index) => (((random.word() & ~mask) | bits) ^ (index & 1 ? 1 << random.below(32) : 0)) >>> 0,
    ),
  );
  const words = [...anyWords, ...nearWords].filter((word) => !isSystem(word));
  const known = disassemble(
    words,
    "+v8.4a,+fullfp16,+fp16fml,+aes,+sha2,+sha3,+fptoint,+dotprod,+i8mm,-flagm",
  );
  const disagreements = words
    .filter((word) => decodes(word) !== (known.has(word) && !/^(udf|rmif|setf)/.test(known.get(word))))
    .map((word) => `${word.toString(16)} ${known.get(word) ?? "is not an instruction"}`);
  expect(disagreements.slice(0, 30)).toEqual([]);
  expect(known.size).toBeGreaterThan(50_000);
});
