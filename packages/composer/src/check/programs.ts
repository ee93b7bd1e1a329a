// Which slices of which programs are judged, and on which OS versions.
import type { Program, Target } from "@premain/app-bundle";
import { MachO, MalformedImage, slices as slicesOf } from "@premain/macho-parser";
import { architecturesOf } from "@premain/macho-parser/phase";
import { baseSystem, type Diagnostic, formatVersion, isInputError, type Platform } from "@premain/phase";
import { NeverLoaded } from "../host-program.ts";
import type { CheckOptions } from "../options.ts";
import { byName, diagnosticsOf, planPhases } from "../planning.ts";
import { prepare, type Subject } from "../subject.ts";
import type { Wiring } from "../wiring.ts";
import type { SliceResult } from "./merge.ts";

export interface Judged {
  readonly slices: SliceResult[];
  /** Why any program has no slices here. */
  readonly leftOut: Diagnostic[];
}

export async function judgePrograms(wiring: Wiring, target: Target, given: CheckOptions): Promise<Judged> {
  const judged: Judged = { slices: [], leftOut: [...target.skipped] };
  const main = await prepare(wiring, target, target.main, given);
  const mainSlices = planSlices(wiring, main, target.programs.length === 1);
  judged.slices.push(...mainSlices);
  for (const program of target.programs.slice(1)) {
    const about = { image: program.name, program: nameOf(program) };
    try {
      const subject = within(main, mainSlices, await prepare(wiring, target, program, given, main.device));
      const { os, minimumOS = 0 } = subject.options;
      if (os === undefined || minimumOS <= os) judged.slices.push(...planSlices(wiring, subject, false));
      else {
        const message = `${program.name} needs version ${formatVersion(minimumOS)}, so ${formatVersion(os)} never starts it`;
        judged.leftOut.push({ code: "not-checked", severity: "note", ...about, message });
      }
    } catch (error) {
      if (!isInputError(error)) throw error;
      const finding: Omit<Diagnostic, "message"> =
        error instanceof NeverLoaded && program.variant !== undefined
          ? { code: "not-checked", severity: "note" }
          : { code: "malformed", severity: "error", fix: "Build it again." };
      judged.leftOut.push({ ...finding, ...about, message: error.message });
    }
  }
  return judged;
}

/** Sets the OS versions of a program that ships with the main one. */
function within(main: Subject, mainSlices: readonly SliceResult[], subject: Subject): Subject {
  const { options } = subject;
  // A version of iOS says nothing of the watch app inside, which is judged on all that it claims.
  if (systemOf(subject) !== systemOf(main)) return { ...subject, options: { ...options, os: undefined } };
  if (subject.program.bundle === undefined || mainSlices.length === 0) return subject;
  // An extension is installed only where its app is, whatever its own target says.
  const installedFrom = Math.min(...mainSlices.map(({ plans }) => plans["macho-parser"].os.oldest));
  return { ...subject, options: { ...options, minimumOS: Math.max(options.minimumOS ?? 0, installedFrom) } };
}

function systemOf({ device, options }: Subject): Platform | undefined {
  try {
    const [slice] = slicesOf(device.files.read(options.executable) ?? new Uint8Array());
    return baseSystem(new MachO(slice.bytes).buildVersions.at(0)?.platform ?? "unknown");
  } catch (error) {
    // The exec phase says what is wrong with it.
    if (error instanceof MalformedImage) return undefined;
    throw error;
  }
}

function nameOf({ name, variant }: Program): string {
  return variant === undefined ? name : `${name} (${variant})`;
}

function planSlices(wiring: Wiring, subject: Subject, isAlone: boolean): SliceResult[] {
  const { files } = subject.device;
  const { executable, arch: wanted, os, minimumOS } = subject.options;
  const present = architecturesOf(files.read(executable), { os, minimumOS });
  // A watch app has none of its host's slices. With no slices to go by, the exec phase says what is wrong.
  const chosen =
    present.length === 0 || (wanted && isAlone)
      ? [wanted]
      : present.filter((arch) => arch === (wanted ?? arch));
  return chosen.map((arch) => {
    const options = { ...subject.options, arch, purpose: "check", lazyBinding: false } as const;
    const batch = { kind: "launch" } as const;
    const planned = planPhases(subject, wiring.phases, { options, files, batch, earlier: [] });
    return {
      name: nameOf(subject.program),
      subject,
      plans: byName(planned),
      findings: diagnosticsOf(planned),
    };
  });
}
