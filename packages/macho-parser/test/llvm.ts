// Compares our fixups, exports and symbols with LLVM's listings, entry for entry.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { functionStarts, MachO, slices } from "../src/index.ts";
import { bindRows, rebaseRows } from "./images.ts";

function run(tool, ...args) {
  return execFileSync(tool, args, { encoding: "utf8", maxBuffer: 2 ** 30 }).split("\n");
}

const digits = (value) => BigInt.asUintN(64, BigInt(value)).toString(16);
const matches = (lines, pattern, format) =>
  lines.flatMap((line) => {
    const match = pattern.exec(line);
    return match ? [format(...match.slice(1))] : [];
  });

/** Reports the first difference alone: a diff of 100,000 lines takes minutes. */
function expectSame(what, ours, theirs) {
  const index = ours.findIndex((line, row) => line !== theirs[row]);
  expect(ours[index], `${what}, entry ${index}`).toBe(theirs[index]);
  expect(ours.length, what).toBe(theirs.length);
}

/** LLVM prints a library by a short name, which is enough to tell an image's libraries apart. */
function expectSameLibraries(image, ordinals, names) {
  const special = { 0: "this-image", "-1": "main-executable", "-2": "flat-namespace", "-3": "weak" };
  for (const pair of new Set(ordinals.map((ordinal, row) => `${ordinal} ${names[row]}`))) {
    const [ordinal, name] = pair.split(" ");
    const ours = special[ordinal] ?? image.dependencies[ordinal - 1].path.split("/").at(-1);
    expect(
      ours === name || ours.startsWith(`${name}.`) || ours.startsWith(`${name}_`),
      `${ours} is ${name}`,
    ).toBe(true);
  }
}

function compareOpcodes(image, objdump) {
  // In a library, LLVM 19 counts fixups in __TEXT from its first section, and not from the segment.
  const [text] = image.segments;
  const skew = text.sections[0]?.address ?? 0;
  const address = (offset) => digits(image.preferredAddress + offset + (offset < text.size ? skew : 0));
  const rebases = matches(objdump("--rebase"), /^\S+\s+\S+\s+(0x\w+) /, digits);
  expectSame("rebases", Array.from(image.fixups.rebases.offset, address), rebases);

  const binds = Object.fromEntries(
    ["regular", "lazy", "weak"].map((kind) => [kind, bindRows(image).filter((bind) => bind.kind === kind)]),
  );
  const regular = matches(
    objdump("--bind"),
    /(0x\w+) (?:pointer|text \w+) +(-?\d+) (\S+) +(.*)$/,
    (...fields) => fields,
  );
  expectSame(
    "binds",
    binds.regular.map(
      (bind) =>
        `${address(bind.offset)} ${bind.addend} ${bind.name}${bind.weakImport ? " (weak_import)" : ""}`,
    ),
    regular.map(([location, addend, , name]) => `${digits(location)} ${addend} ${name}`),
  );
  const lazy = matches(objdump("--lazy-bind"), /(0x\w+) (\S+) +(.*)$/, (...fields) => fields);
  expectSame(
    "lazy binds",
    binds.lazy.map((bind) => `${address(bind.offset)} ${bind.name}`),
    lazy.map(([location, , name]) => `${digits(location)} ${name}`),
  );
  expectSameLibraries(
    image,
    [...binds.regular, ...binds.lazy].map((bind) => bind.ordinal),
    [...regular.map((row) => row[2]), ...lazy.map((row) => row[1])],
  );

  const weak = objdump("--weak-bind");
  expectSame(
    "weak binds",
    binds.weak.map((bind) => `${address(bind.offset)} ${bind.addend} ${bind.name}`),
    matches(
      weak,
      /(0x\w+) pointer +(-?\d+) +(.*)$/,
      (location, addend, name) => `${digits(location)} ${addend} ${name}`,
    ),
  );
  expectSame("strong definitions", image.fixups.strongDefinitions, matches(weak, /^ +strong +(.*)$/, String));
}

function compareChains(image, objdump) {
  const base = BigInt(image.preferredAddress);
  const lines = objdump("--dyld-info");
  expectSame(
    "rebases",
    rebaseRows(image).map(
      ({ offset, target }) => `${digits(base + BigInt(offset))} ${digits(base + target)}`,
    ),
    matches(
      lines,
      /(0x\w+) +0x\w+ rebase +(0x\w+)/,
      (location, target) => `${digits(location)} ${digits(target)}`,
    ),
  );
  // LLVM 19 takes the names and flags of imports with 64-bit addends from the wrong bits.
  const named = image.linkeditData("LC_DYLD_CHAINED_FIXUPS").u32(20) !== 3;
  const ours = bindRows(image);
  const theirs = matches(lines, /(0x\w+) +0x\w+ bind +(0x\w+) +(\S+) +(.*)$/, (...fields) => fields);
  expectSame(
    "binds",
    ours.map(
      (bind) =>
        `${digits(base + BigInt(bind.offset))} ${digits(bind.addend)} ${named && bind.name + (bind.weakImport ? " (weak import)" : "")}`,
    ),
    theirs.map(([location, addend, , name]) => `${digits(location)} ${digits(addend)} ${named && name}`),
  );
  expectSameLibraries(
    image,
    ours.map((bind) => bind.ordinal),
    theirs.map((row) => row[2]),
  );
}

function exportLine(image, entry) {
  if (entry.kind === "reexport")
    return `[re-export] ${entry.name} (${entry.importedName ? `${entry.importedName} ` : ""}from`;
  const address = (value) => `0x${digits(value).toUpperCase().padStart(8, "0")}`;
  const attributes = [
    entry.weak && "weak_def",
    entry.kind === "thread-local" && "per-thread",
    entry.kind === "absolute" && "absolute",
    entry.kind === "resolver" && `resolver=${address(entry.resolverOffset)}`,
  ].filter(Boolean);
  // LLVM adds the image base even to an absolute symbol.
  const value = BigInt(image.preferredAddress) + BigInt(entry.value ?? entry.offset);
  return `${address(value)}  ${entry.name}${attributes.length ? ` [${attributes.join(", ")}]` : ""}`;
}

function compareExports(image, objdump) {
  const listed = image.exports.list();
  // LLVM 19 refuses a trie whose root is empty.
  const trie =
    image.linkeditData("LC_DYLD_EXPORTS_TRIE") ?? image.range(image.commands("dyld-info")[0].exports, "");
  const theirs = matches(
    trie.bytes.some(Boolean) ? objdump("--exports-trie") : [],
    /^(0x.*|\[re-export\].*from)/,
    String,
  );
  expectSame("exports", listed.map((entry) => exportLine(image, entry)).sort(), theirs.sort());
  expect(listed.filter(({ name, kind }) => image.exports.find(name)?.kind !== kind)).toEqual([]);
}

function compareSymbols(image, path, objdump) {
  const hex = (value, width) => value.toString(16).padStart(width, "0");
  expectSame(
    "symbols",
    Array.from(
      image.symbols,
      (each) =>
        `${hex(each.value, image.pointerSize * 2)} ${hex(each.type, 2)} ${hex(each.sectionNumber, 2)} ${hex(each.description, 4)} ${each.name}`,
    ),
    matches(
      run("llvm-nm-19", "-x", "-a", "-p", "--no-dyldinfo", "--quiet", `--arch=${image.arch}`, path),
      /^(\w+ \w\w \w\w \w{4}) \w{8} (.*?)(?: \(indirect for .*)?$/,
      (fields, name) => `${fields} ${name}`,
    ),
  );
  expectSame(
    "function starts",
    functionStarts(image).map((offset) => digits(image.preferredAddress + offset)),
    matches(objdump("--function-starts"), /^([\da-f]+)$/, (address) => digits(`0x${address}`)),
  );
}

export function expectToMatchLlvm(path) {
  for (const slice of slices(readFileSync(path))) {
    const image = new MachO(slice.bytes);
    const objdump = (option) => run("llvm-objdump-19", "--macho", `--arch=${image.arch}`, option, path);
    const { format, pointerFormats } = image.fixups;
    // LLVM reads neither arm64e nor 32-bit chains, and lists no classic fixups.
    if (format === "opcodes" && pointerFormats.length === 0) compareOpcodes(image, objdump);
    if (format === "chained" && pointerFormats.every((name) => name.startsWith("64")))
      compareChains(image, objdump);
    if (format === "opcodes" || format === "chained") compareExports(image, objdump);
    compareSymbols(image, path, objdump);
  }
}
