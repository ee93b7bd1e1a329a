import { isAbsolute, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../../package.json" with { type: "json" };
import type { Checked } from "../commands/check.ts";
import { plainText } from "./diagnostics.ts";

/** Code scanning matches a result to the repository by a relative URI. */
function uriOf(target: string): string {
  const path = relative(".", target);
  const isOutside = path === "" || path.startsWith("..") || isAbsolute(path);
  return isOutside ? pathToFileURL(resolve(target)).href : path.split(sep).map(encodeURIComponent).join("/");
}

/** SARIF reads `[text](link)` in a message as a link, unless its brackets are escaped. */
function literal(text: string): string {
  return text.replace(/\[([^[\]]*)\](?=\()/g, "\\[$1\\]");
}

/** A SARIF 2.1.0 log. */
export function sarif(checked: readonly Checked[]): object {
  const results = checked.flatMap(({ target, report }) =>
    report.diagnostics.map((finding) => ({
      ruleId: finding.code,
      level: finding.severity,
      message: { text: literal(plainText(finding)) },
      locations: [
        {
          physicalLocation: { artifactLocation: { uri: uriOf(target) } },
          ...(finding.image && { logicalLocations: [{ name: finding.image, kind: "module" }] }),
        },
      ],
    })),
  );
  const rules = [...new Set(results.map(({ ruleId }) => ruleId))].map((id) => ({ id }));
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "premain", version: manifest.version, rules } }, results }],
  };
}
