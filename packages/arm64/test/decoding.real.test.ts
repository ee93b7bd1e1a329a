import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { dataInCode, MachO, slices } from "@premain/macho-parser";
import { expect, test } from "vitest";
import { REAL_INPUTS, realInput } from "../../../scripts/real-inputs.ts";
import { imagesUnder } from "../../macho-parser/test/walk.ts";
import { decodes } from "../src/index.ts";
import { disassemble } from "./support/llvm.ts";

const PURE_INSTRUCTIONS = 0x8000_0000;
/** libvips has SVE code, which it runs only where the system reports SVE. No Apple CPU does. */
const isSve = (word) => ((word >>> 25) & 15) === 0b0010;

function* codeWords(image) {
  const data = dataInCode(image);
  for (const section of image.sections.filter(({ flags }) => flags & PURE_INSTRUCTIONS)) {
    const words = new Int32Array(Uint8Array.from(image.contents(section).bytes).buffer, 0, section.size >> 2);
    const start = section.address - image.preferredAddress;
    for (const { offset, size } of data)
      if (offset >= start) words.fill(0, (offset - start) / 4, Math.ceil((offset - start + size) / 4));
    yield words;
  }
}

test("every instruction of the real inputs decodes, SVE apart", () => {
  const missing = new Map();
  const seen = new Set();
  for (const path of Object.keys(REAL_INPUTS).flatMap((input) => imagesUnder(realInput(input)))) {
    const images = slices(readFileSync(path)).map((slice) => new MachO(slice.bytes));
    for (const image of images.filter(
      ({ arch, header }) => /^arm64e?$/.test(arch) && header.fileType !== "dsym",
    )) {
      for (const words of codeWords(image)) {
        for (const word of words) {
          if (seen.has(word)) continue;
          seen.add(word);
          if (!decodes(word) && !isSve(word)) missing.set(word >>> 0, basename(path));
        }
      }
    }
  }
  const instructions = [...disassemble([...missing.keys()], "+all")].filter(
    ([, text]) => !text.startsWith("udf"),
  );
  expect(instructions.map(([word, text]) => `${missing.get(word)}: ${word.toString(16)} ${text}`)).toEqual(
    [],
  );
  expect(seen.size).toBeGreaterThan(1_000_000);
});
