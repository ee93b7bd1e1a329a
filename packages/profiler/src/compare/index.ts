export { type Budget, type BudgetCheck, type BudgetReport, checkBudget, parseBudget } from "./budget.ts";
export { type DiffReport, diffProfiles } from "./diff.ts";
export { type DiffOutline, outlineDiff, type Table } from "./diff-outline.ts";
export { diffMarkdown } from "./markdown.ts";
export { parseProfile, type SavedProfile } from "./saved-profile.ts";
