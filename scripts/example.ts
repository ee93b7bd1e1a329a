// Builds what an example needs, and runs it.
import { execSync } from "node:child_process";
import { readdirSync } from "node:fs";

const names = readdirSync("examples");
const name = names.find((each) => each === process.argv[2]);
if (name === undefined) {
  console.error(`Name one of: ${names.join(", ")}`);
  process.exit(2);
}
execSync(
  `turbo run build --output-logs=errors-only --filter=example-${name}... && pnpm --silent --filter example-${name} start`,
  { stdio: "inherit" },
);
