import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { scratchFolder } from "../fixtures/scratch.ts";

const EXAMPLES = fileURLToPath(new URL("../examples", import.meta.url));
const TSX = createRequire(import.meta.url).resolve("tsx/cli");

const EXPECTED = {
  "dyld2-narrated":
    /\[macho-parser\].*__dyld_start.*\[fixup\].*_objc_init.* load\].*\nmain\n.*applicationDidBecomeActive:.*first-frame after/s,
  "dyld3-closure":
    /^cold: planned, as no closure was stored.*\nwarm: reused the closure \(0.0 ms.*\n.*DYLD_FRAMEWORK_PATH changed/,
  "hook-symbol": /^STARTED!\nSECOND!\n$/,
  "no-load-rule": /load\] runs before main\nfails\n$/,
  "read-mach-o": /^x86_64 execute\n {2}links {3}\/usr\/lib\/libSystem.B.dylib\n.*_printf.*arm64 execute/s,
  "system-library": /no model of BatteryLevel.*\nWith it:\nbattery at 80%\ncell 1\ncell 2\n/,
};

test.each(readdirSync(EXAMPLES))("%s does what its README says, on the built packages", (name) => {
  const env = { ...process.env, PREMAIN_CACHE_DIR: scratchFolder() };
  const args = [TSX, "--tsconfig", "../../tsconfig.build.json", "src/main.ts"];
  expect(execFileSync(process.execPath, args, { cwd: `${EXAMPLES}/${name}`, env, encoding: "utf8" })).toMatch(
    EXPECTED[name],
  );
});
