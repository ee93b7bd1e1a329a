import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { runFixture } from "../../../fixtures/harness.ts";
import { scratchFolder } from "../../../fixtures/scratch.ts";
import { realInput } from "../../../scripts/real-inputs.ts";

function folderWith(files: Record<string, string>): string {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(join(folder, name, ".."), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

async function runMac(program: string, folder: string, args: string[]) {
  const { exitCode, stdout, stderr, outcome, diagnostics } = await runFixture(program, {
    args,
    pipeline: "dyld3",
    mounts: [{ host: folder, writable: true }],
    workingDirectory: folder,
  });
  expect(outcome, JSON.stringify(diagnostics)).toBe("exited");
  return { exitCode, stdout, stderr };
}

function runLinux(program: string, folder: string, args: string[]) {
  // Packages lose their execute bits, and programs print their own names.
  const copy = join(scratchFolder(), basename(program));
  cpSync(program, copy);
  chmodSync(copy, 0o755);
  const { status, stdout, stderr } = spawnSync(copy, args, { cwd: folder, env: {}, encoding: "utf8" });
  return { exitCode: status, stdout, stderr };
}

function contents(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return Object.fromEntries(
    files.map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), "base64")]),
  );
}

const numbered = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n");

const SCRIPT = numbered(
  150,
  (i) => `function f${i}(list) {
    try { for (const x of list) if (/a{${i}}b+/u.test(x)) return \`\${x}: \${${i / 7} * 1e21}\`; }
    catch (error) { return class extends Error { code = ${i}n ** 2n; }; }
  }
  print(f${i}(["é", ${i} / 3]));`,
);
const STYLES = numbered(
  150,
  (i) =>
    `.c${i} { color: oklch(${i / 2}% 0.1 ${i * 2}); width: calc(${i}px * 3 + 1in); &:hover { rotate: ${i / 100}rad } }`,
);
const SCHEMA = `syntax = "proto3"; package demo; ${numbered(20, (i) => `message M${i} { string name = 1; map<string, double> tags = 2; oneof kind { M0 first = 3; bytes raw = 4; } }`)}`;
const RESCRIPT = numbered(
  60,
  (i) =>
    `let rec f${i}=(n,acc)=>switch n {|0=>acc|n if n>${i}=>f${i}(n-1,acc*.${i}.5)|_=>{let x=[1,2,3];acc}}`,
);
const MANIFEST = `rule cc\n  command = cc $in -o $out\n${numbered(200, (i) => `build ${i + 1}.o: cc ${i}.o`)}\n`;
const TEXTS = Object.fromEntries(
  Array.from({ length: 12 }, (_, file) => [
    `dir${file % 3}/${file}.txt`,
    numbered(3000, (i) => `Straße ${i * file} naïve ${i % 97}`),
  ]),
);

const CASES = [
  {
    name: "ripgrep (Rust) searches a tree",
    programs: () => [realInput("ripgrep", "bin/rg"), realInput("ripgrep-linux", "bin/rg")],
    files: { ...TEXTS, ".ignore": "dir1/" },
    args: ["--sort=path", "-in", String.raw`STRAẞE \d*77 \w+ 1\d$`, "."],
    evidence: "dir2/11.txt",
  },
  {
    name: "Lightning CSS (Rust) lowers and minifies a style sheet",
    programs: () => [
      realInput("lightningcss", "lightningcss"),
      realInput("lightningcss-linux", "lightningcss"),
    ],
    files: { "a.css": STYLES },
    args: ["--minify", "--targets", "safari 15.4", "a.css"],
    evidence: ".c149:hover",
  },
  {
    name: "hermesc (C++) compiles JavaScript to optimized bytecode",
    programs: () =>
      ["osx-bin", "linux64-bin"].map((folder) => realInput("hermes", `hermesc/${folder}/hermesc`)),
    files: { "a.js": SCRIPT },
    args: ["-O", "-w", "-emit-binary", "-out", "a.hbc", "a.js"],
    evidence: "a.hbc",
  },
  {
    name: "protoc (C++) generates code",
    programs: () =>
      ["osx-aarch_64", "linux-x86_64"].map((system) => realInput("protoc", `bin/protoc-${system}`)),
    files: { "a.proto": SCHEMA },
    args: ["--cpp_out=.", "--python_out=.", "--descriptor_set_out=a.pb", "a.proto"],
    evidence: "a.pb.cc",
  },
  {
    name: "Ninja (C++) orders a build's commands",
    programs: () => [realInput("rescript", "bin/ninja.exe"), realInput("rescript-linux", "bin/ninja.exe")],
    files: { "build.ninja": MANIFEST },
    args: ["-t", "commands", "200.o"],
    evidence: "cc 199.o -o 200.o",
  },
  {
    name: "ReScript's compiler (OCaml) formats a file",
    programs: () => [realInput("rescript", "bin/bsc.exe"), realInput("rescript-linux", "bin/bsc.exe")],
    files: { "a.res": RESCRIPT },
    args: ["-format", "a.res"],
    evidence: "let rec f59 = (n, acc) =>",
  },
  {
    name: "esbuild (Go) bundles with a source map",
    programs: () => [realInput("esbuild", "bin/esbuild"), realInput("esbuild-linux", "bin/esbuild")],
    files: { "a.js": `import "./a.css";\n${SCRIPT}`, "a.css": STYLES },
    args: ["--bundle", "--minify", "--sourcemap", "--log-level=warning", "--outfile=out.js", "a.js"],
    evidence: "out.js.map",
  },
];

test.each(CASES)("$name as its Linux twin does", async ({ programs, files, args, evidence }) => {
  const [mac, linux] = programs();
  const [macFolder, linuxFolder] = [folderWith(files), folderWith(files)];
  const expected = { ...runLinux(linux, linuxFolder, args), files: contents(linuxFolder) };
  expect(expected.exitCode).toBe(0);
  expect(JSON.stringify(expected)).toContain(evidence);
  expect({ ...(await runMac(mac, macFolder, args)), files: contents(macFolder) }).toEqual(expected);
});

test("FFmpeg (C and NEON) encodes H.264 with threads, and decodes it to the frames that its twin does", async () => {
  const folder = scratchFolder();
  const mac = (args: string) => runMac(realInput("ffmpeg", "ffmpeg"), folder, args.split(" "));
  const linux = (args: string) => runLinux(realInput("ffmpeg-linux", "ffmpeg"), folder, args.split(" "));
  const frames = (file: string) => `-v error -nostdin -i ${file} -f framemd5 -`;
  const checksums = ({ stdout = "" }) => stdout.match(/[\da-f]{32}$/gm);
  linux("-f lavfi -i testsrc2=d=0.6:s=320x240 source.y4m");

  const encoded = await mac(
    "-nostdin -i source.y4m -preset veryfast -qp 0 lossless.mp4 -preset fast -qp 24 lossy.mp4",
  );
  expect(encoded.stderr).toMatch(/using cpu capabilities: .*NEON/);
  expect(checksums(linux(frames("source.y4m")))).toHaveLength(15);
  expect(checksums(linux(frames("lossless.mp4")))).toEqual(checksums(linux(frames("source.y4m"))));
  expect(checksums(await mac(frames("lossy.mp4")))).toEqual(checksums(linux(frames("lossy.mp4"))));
});
