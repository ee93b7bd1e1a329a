import { type Diagnostic, describeVersions, type Platform, type VersionRange } from "@premain/phase";
import type { KnownPlans } from "../planning.ts";
import type { Subject } from "../subject.ts";

/** What planning one slice of one program gave. */
export interface SliceResult {
  readonly name: string;
  readonly subject: Subject;
  readonly plans: KnownPlans;
  readonly findings: readonly Diagnostic[];
}

interface Group {
  readonly finding: Diagnostic;
  readonly program: string;
  readonly platform: Platform;
  readonly archs: Set<string>;
  os: VersionRange;
}

/** One finding for what several slices of a program share, each with its slices and OS versions. */
export function mergeFindings(slices: readonly SliceResult[]): Diagnostic[] {
  const groups = new Map<string, Group>();
  for (const { name, plans, findings } of slices) {
    const { file, os: judged } = plans["macho-parser"];
    for (const finding of findings) {
      // Slices differ in their UUIDs, and in how many imports a note counts.
      const gist = finding.message.replace(/<[0-9A-F-]{36}>/g, "").replace(/^\d+ imports? /, "");
      const key = [
        name,
        file.platform,
        finding.severity,
        finding.code,
        finding.image,
        gist,
        finding.cause,
      ].join("\0");
      const os = finding.os ?? judged;
      const group = groups.get(key) ?? {
        finding,
        program: name,
        platform: file.platform,
        archs: new Set(),
        os,
      };
      group.archs.add(file.arch);
      group.os = {
        oldest: Math.min(group.os.oldest, os.oldest),
        newest: Math.max(group.os.newest, os.newest),
      };
      groups.set(key, group);
    }
  }
  return [...groups.values()].map(
    ({ finding: { os: _, deferred: __, ...finding }, program, platform, archs, os }) => ({
      ...finding,
      program,
      archs: [...archs],
      ...(finding.severity === "error" && { failsOn: describeVersions(platform, os) }),
    }),
  );
}
