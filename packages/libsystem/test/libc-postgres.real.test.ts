import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runFixture } from "../../../fixtures/harness.ts";
import { scratchFolder } from "../../../fixtures/scratch.ts";
import { installedPostgres } from "../../../scripts/real-inputs.ts";

/** Postgres refuses to run as root. */
const UNPRIVILEGED = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

/** Runs the Linux programs from a copy that any user can reach. */
function linuxTwin() {
  const folder = scratchFolder();
  chmodSync(folder, 0o777);
  cpSync(installedPostgres("..", "postgres-linux"), join(folder, "native"), {
    recursive: true,
    verbatimSymlinks: true,
  });
  const bin = join(folder, "native/bin");
  for (const name of readdirSync(bin)) chmodSync(join(bin, name), 0o755);
  const run = (program: string, args: string[], input = "") =>
    execFileSync(join(bin, program), args, {
      cwd: folder,
      env: {},
      input,
      encoding: "utf8",
      stdio: "pipe",
      ...UNPRIVILEGED,
    });
  return { folder, run };
}

test("postgres reports its version and its settings as its Linux twin does", async () => {
  const { run } = linuxTwin();
  const version = await runFixture(installedPostgres("postgres"), { args: ["--version"] });
  expect(version.stdout).toBe(run("postgres", ["--version"]));

  // The defaults of these three depend on the system that it was built for.
  const portable = (text = "") =>
    text.replace(/^(file_extend_method|krb_server_keyfile|wal_sync_method)\t.*/gm, "$1");
  const settings = await runFixture(installedPostgres("postgres"), { args: ["--describe-config"] });
  expect(portable(settings.stdout)).toBe(portable(run("postgres", ["--describe-config"])));
});

test("postgres runs SQL as its twin does, and the twin reads the tables that it wrote", async () => {
  const { folder, run } = linuxTwin();
  for (const name of ["mac", "linux"])
    run("initdb", ["-D", name, "--locale=C", "-E", "UTF8", "-U", "postgres", "--no-sync"]);
  const single = (name: string) => ["--single", "-D", join(folder, name), "postgres"];
  const queries = `
    select count(*), min(hash), round(sum(root)::numeric, 6) from numbers where hash > 'a';
    select to_char(timestamp '2024-02-29' + interval '400 days', 'Day DD Mon YYYY'), sha256('premain');
    select jsonb_path_query('{"a": [1, 2.50, 3e2]}', '$.a[*] ? (@ > 1)');
    select 1 / 0;
    select 'it goes on after an error';\n`;
  const script = `
    create table numbers as select i, md5(i::text) as hash, sqrt(i) as root from generate_series(1, 2000) i;
    create index on numbers (hash);${queries}`;

  const { stdout, stderr, exitCode } = await runFixture(installedPostgres("postgres"), {
    args: single("mac"),
    pipeline: "dyld3",
    stdin: script,
    mounts: [{ host: folder, writable: true }, { host: installedPostgres("..") }],
  });
  expect(exitCode).toBe(0);
  expect(stderr).toContain("ERROR:  division by zero");
  expect(stdout).toBe(run("postgres", single("linux"), script));
  if ("uid" in UNPRIVILEGED) execFileSync("chown", ["-R", "65534", join(folder, "mac")]);
  expect(run("postgres", single("mac"), queries)).toBe(run("postgres", single("linux"), queries));
});
