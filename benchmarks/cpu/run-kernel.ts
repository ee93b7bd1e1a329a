// Runs one freestanding program. The benchmark bundles this file, so that no TypeScript loader is timed.
import { readFileSync } from "node:fs";
import { loadElf, runToExit } from "../../packages/arm64/test/support/linux.ts";

const cpu = loadElf(readFileSync(process.argv[2]));
cpu.enableTranslation().then(() => process.stdout.write(runToExit(cpu)));
