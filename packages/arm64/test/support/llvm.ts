import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The text of each word that LLVM takes for an instruction. */
export function disassemble(words: readonly number[], features: string): Map<number, string> {
  const folder = mkdtempSync(join(tmpdir(), "arm64-words-"));
  try {
    const object = join(folder, "words.o");
    const input = words.map((word) => `.inst ${word}\n`).join("");
    execFileSync("llvm-mc-19", ["--triple=aarch64", "--filetype=obj", "-o", object], { input });
    const options = ["--disassemble", "--disassemble-zeroes", "--mcpu=generic", `--mattr=${features}`];
    const listing = execFileSync("llvm-objdump-19", [...options, object], {
      encoding: "utf8",
      maxBuffer: 1 << 30,
    });
    const lines = listing.matchAll(/^ *[\da-f]+: ([\da-f]{8})\s+([a-z].*)$/gm);
    return new Map(Array.from(lines, ([, word, text]) => [Number.parseInt(word, 16), text]));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
