import type { Program, Target } from "@premain/app-bundle";
import { architecturesOf } from "@premain/macho-parser/phase";
import {
  baseSystem,
  type Diagnostic,
  describeVersions,
  InputError,
  isInputError,
  type Platform,
  type Report,
} from "@premain/phase";
import type { Device } from "@premain/vfs";
import { describeImages, plannedInitializers } from "../describe-plans.ts";
import type { CheckOptions } from "../options.ts";
import { byName, diagnosticsOf, planPhases } from "../planning.ts";
import { prepare, type Subject, withTarget } from "../subject.ts";
import type { Wiring } from "../wiring.ts";
import { leftToTheApp, unlinkedLibraries } from "./embedded.ts";
import { mergeFindings, type SliceResult } from "./merge.ts";

/** Plans every slice of every program in a target, and reports every finding at once. */
export function check(wiring: Wiring, hostPath: string, given: CheckOptions): Promise<Report> {
  return withTarget(hostPath, async (target) => {
    const slices: SliceResult[] = [];
    const unreadable: Diagnostic[] = [...target.skipped];
    let device: Device | undefined;
    for (const program of target.programs) {
      try {
        const judge = async (options: CheckOptions): Promise<SliceResult[]> => {
          const subject = await prepare(wiring, target, program, options, device);
          device ??= subject.device;
          return checkProgram(wiring, target, subject);
        };
        const judged = await judge(given);
        // A version of iOS says nothing of the watch app inside, which is judged on all that it claims.
        const isOtherSystem =
          given.os !== undefined &&
          slices.length > 0 &&
          judged.some((each) => systemOf(each) !== systemOf(slices[0]));
        slices.push(...(isOtherSystem ? await judge({ ...given, os: undefined }) : judged));
      } catch (error) {
        // Only the main program's being unreadable makes the target so.
        if (!isInputError(error) || program === target.main) throw error;
        unreadable.push({
          code: "malformed",
          severity: "error",
          image: program.name,
          program: nameOf(program),
          message: error.message,
          fix: "Build it again.",
        });
      }
    }
    if (slices.length === 0) throw new InputError(`${target.name} has no ${given.arch} slice`);

    const diagnostics = [...unreadable, ...mergeFindings([...slices, ...unlinkedLibraries(target, slices)])];
    const verdict = (findings: readonly Diagnostic[]): "passes" | "fails" =>
      findings.some(({ severity }) => severity === "error") ? "fails" : "passes";
    const images = slices.flatMap(({ subject, plans }) => {
      const listed = describeImages(subject, [plans], target.main.bundle);
      return listed.map(
        (image) => [`${subject.program.variant} ${image.path} ${image.arch}`, image] as const,
      );
    });
    const programs = slices.map(({ name, plans, findings }) => {
      const { file, os } = plans["macho-parser"];
      return {
        name,
        arch: file.arch,
        os: describeVersions(file.platform, os),
        outcome: verdict(findings),
        initializers: plannedInitializers(plans),
      };
    });
    return {
      schemaVersion: 1,
      outcome: verdict(diagnostics),
      images: [...new Map(images).values()],
      initializers: programs[0].initializers,
      diagnostics,
      programs,
    };
  });
}

function systemOf({ plans }: SliceResult): Platform {
  return baseSystem(plans["macho-parser"].file.platform);
}

function nameOf({ name, variant }: Program): string {
  return variant === undefined ? name : `${name} (${variant})`;
}

function checkProgram(wiring: Wiring, target: Target, subject: Subject): SliceResult[] {
  const { files } = subject.device;
  const { executable, arch: wanted, os, minimumOS } = subject.options;
  const present = architecturesOf(files.read(executable), { os, minimumOS });
  // A watch app has none of its host's slices. With no slices to go by, the exec phase says what is wrong.
  const isAlone = target.programs.length === 1;
  const chosen =
    present.length === 0 || (wanted && isAlone)
      ? [wanted]
      : present.filter((arch) => arch === (wanted ?? arch));
  return chosen.map((arch) => {
    const options = { ...subject.options, arch, purpose: "check", lazyBinding: false } as const;
    const planned = planPhases(subject, wiring.phases, {
      options,
      files,
      batch: { kind: "launch" },
      earlier: [],
    });
    const findings = diagnosticsOf(planned).map((finding) => leftToTheApp(finding, subject));
    return { name: nameOf(subject.program), subject, plans: byName(planned), findings };
  });
}
