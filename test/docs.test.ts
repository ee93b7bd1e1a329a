import { spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { afterAll, beforeAll, expect, test } from "vitest";
import { fixturePath } from "../fixtures/paths.ts";
import { MODELLED_PAGE, modelledPage } from "../scripts/modelled.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const within = (folder) => readdirSync(join(ROOT, folder)).map((name) => `${folder}/${name}`);
const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...within("docs").filter((page) => page.endsWith(".md")),
  ...[...within("packages"), ...within("examples")].map((folder) => `${folder}/README.md`),
];
const read = (page) => readFileSync(join(ROOT, page), "utf8");
const blocks = PAGES.flatMap((page) =>
  [...read(page).matchAll(/^```(\w+)\n(.*?)^```$/gms)].map(([, language, code]) => ({
    page,
    language,
    code,
  })),
);
const programs = blocks.filter(({ language }) => language === "ts" || language === "js");

/** What the pages' commands name. A target is recognised by its content, so a folder can stand for an archive. */
const STAND_INS = {
  "App.ipa": "uikit/Sample.app",
  "Old.ipa": "profile/earlier/Shop.app",
  "New.ipa": "profile/later/Shop.app",
  "Shop.app": "profile/later/Shop.app",
  "Kit.framework": "profile/later/Shop.app/Frameworks/Kit.framework",
  "Kit.xcframework": "profile/later/Shop.app/Frameworks/Kit.framework",
  tool: "spine/hello",
  rg: "spine/hello",
};

// A project that has the built packages installed.
const project = mkdtempSync(join(tmpdir(), "premain-docs-"));
const env = {
  ...process.env,
  PREMAIN_CACHE_DIR: join(project, "cache"),
  NO_COLOR: "1",
  FORCE_COLOR: undefined,
};
beforeAll(() => {
  mkdirSync(join(project, "node_modules"));
  symlinkSync(join(ROOT, "packages"), join(project, "node_modules/@premain"), "junction");
  symlinkSync(join(ROOT, "fixtures"), join(project, "fixtures"), "junction");
  for (const [name, fixture] of Object.entries(STAND_INS))
    cpSync(fixturePath(fixture), join(project, name), { recursive: true });
});
afterAll(() => rmSync(project, { recursive: true }));

test.each(programs.map(({ page, code }, index) => [page, index, code]))(
  "a snippet in %s runs (%i)",
  (_, index, code) => {
    const file = join(project, `snippet-${index}.mjs`);
    writeFileSync(file, ts.transpile(code, { module: ts.ModuleKind.ESNext, target: ts.ScriptTarget.ESNext }));
    expect(
      spawnSync(process.execPath, [file, "App.ipa"], { cwd: project, env, encoding: "utf8" }),
    ).toMatchObject({ status: 0, stderr: "" });
  },
);

test("the TypeScript snippets type-check against the published declarations", () => {
  const files = programs.flatMap(({ language, code }, index) => {
    const file = join(project, `typed-${index}.mts`);
    writeFileSync(file, code);
    return language === "ts" ? [file] : [];
  });
  const options = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2023,
  };
  const program = ts.createProgram(files, {
    ...options,
    types: ["node"],
    typeRoots: [join(ROOT, "node_modules/@types")],
  });
  const errors = ts
    .getPreEmitDiagnostics(program)
    .map(
      ({ file, messageText }) => `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
    );
  expect(errors).toEqual([]);
});

const shell = (commands) => {
  const premain = `premain() { "${process.execPath}" "${join(ROOT, "packages/cli/dist/bin.cjs")}" "$@"; }`;
  return spawnSync("sh", ["-ec", `${premain}\n${commands.replaceAll("npx premain", "premain")}`], {
    cwd: project,
    env,
    encoding: "utf8",
  });
};
const withShell = test.skipIf(process.platform === "win32");

withShell.each(blocks.filter(({ language, code }) => language === "sh" && /^(npx )?premain /.test(code)))(
  "the commands in $page succeed",
  ({ code }) => {
    expect(shell(code)).toMatchObject({ status: 0 });
  },
);

withShell.each(blocks.filter(({ language }) => language === "console"))(
  "the output shown in $page is what the command prints",
  ({ code }) => {
    const [command, ...shown] = code.trimEnd().split("\n");
    const printed = shell(`${command.slice("$ ".length)} 2>&1`).stdout;
    for (const excerpt of shown.join("\n").split(/^…\n?/m)) expect(printed).toContain(excerpt);
  },
);

test.each(PAGES)("the links in %s lead somewhere", (page) => {
  const anchorsOf = (path) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const prose = read(page).replace(/^```.*?^```$|`[^`\n]*`/gms, "code");
  const broken = [...prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, file, anchor]) => {
    const path = join(ROOT, file ? join(dirname(page), file) : page);
    return !existsSync(path) || (anchor !== "" && !anchorsOf(path).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the list of what is modelled is current: pnpm generate rewrites it", async () => {
  expect(readFileSync(MODELLED_PAGE, "utf8")).toBe(await modelledPage());
});
