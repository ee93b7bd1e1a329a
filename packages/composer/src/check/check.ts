import type { Report } from "@premain/phase";
import { describeImages, plannedInitializers } from "../describe-plans.ts";
import type { CheckOptions } from "../options.ts";
import { byName, diagnosticsOf, planPhases } from "../planning.ts";
import { prepare, withTarget } from "../subject.ts";
import type { Wiring } from "../wiring.ts";

export function check(wiring: Wiring, hostPath: string, given: CheckOptions): Promise<Report> {
  return withTarget(hostPath, async (target) => {
    const subject = await prepare(wiring, target, target.main, given);
    const options = { ...subject.options, purpose: "check", lazyBinding: false } as const;
    const planned = planPhases(subject, wiring.phases, {
      options,
      files: subject.device.files,
      batch: { kind: "launch" },
      earlier: [],
    });
    const diagnostics = diagnosticsOf(planned);
    return {
      schemaVersion: 1,
      outcome: diagnostics.some(({ severity }) => severity === "error") ? "fails" : "passes",
      images: describeImages(subject, [byName(planned)]),
      initializers: plannedInitializers(byName(planned)),
      diagnostics,
    };
  });
}
