// Generates the JSON Schemas in docs/schemas from the types. Run `pnpm generate` after changing one.
import { execSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createGenerator, type Schema } from "ts-json-schema-generator";

const inRepository = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const SCHEMA_FOLDER: string = inRepository("docs/schemas");

/** Both refuse fields that the types lack. */
export function strictSchemas(): Record<"output" | "budget", Schema> {
  const generator = createGenerator({
    path: inRepository("packages/cli/src/documents.ts"),
    tsconfig: inRepository("tsconfig.json"),
    skipTypeCheck: true,
  });
  return { output: generator.createSchema("Document"), budget: generator.createSchema("Budget") };
}

/** By file name. Output stays open to new fields, so that a reader's copy of the schema outlives a release. */
export function publishedSchemas({
  output,
  budget,
}: ReturnType<typeof strictSchemas>): Record<string, Schema> {
  const open = JSON.stringify(output, (key, value) =>
    key === "additionalProperties" && value === false ? undefined : value,
  );
  return { "output.schema.json": JSON.parse(open), "budget.schema.json": budget };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  mkdirSync(SCHEMA_FOLDER, { recursive: true });
  for (const [name, schema] of Object.entries(publishedSchemas(strictSchemas())))
    writeFileSync(`${SCHEMA_FOLDER}/${name}`, `${JSON.stringify(schema, undefined, 2)}\n`);
  execSync("pnpm exec biome format --write docs/schemas", { cwd: inRepository("") });
}
