// `npm install` of this repository's git URL runs this, and must end with a built command.
// pnpm runs it too, after every install, where there is nothing to do.
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";

if (process.env.npm_config_user_agent?.startsWith("npm/")) {
  const { packageManager } = JSON.parse(readFileSync("package.json", "utf8"));
  // npm has filled node_modules in its own way, which pnpm replaces.
  const options = { stdio: "inherit", env: { ...process.env, CI: "true" } };
  execSync(`npx --yes ${packageManager} install --frozen-lockfile --ignore-scripts`, options);
  execSync(`npx --yes ${packageManager} --filter @premain/cli build`, options);
}
