import { createHash } from "node:crypto";
import type { BudgetReport } from "../compare/budget.ts";
import type { ProfileReport } from "../profile-report.ts";
import { pageAssets } from "./assets.ts";

/** What the page's script reads. */
export interface PageData {
  readonly report: ProfileReport;
  readonly budget?: BudgetReport;
}

/** One file that works offline. The target's names reach it only as JSON, and only our own script may run. */
export function htmlPage(report: ProfileReport, budget?: BudgetReport): string {
  const { script, style } = pageAssets();
  const data: PageData = { report: { ...report, stdout: undefined, stderr: undefined }, budget };
  const hash = createHash("sha256").update(script).digest("base64");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Launch profile</title>
<style>${style}</style>
</head>
<body>
<noscript>This profile needs JavaScript. It loads nothing from the network.</noscript>
<script type="application/json" id="data">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>
</body>
</html>
`;
}
