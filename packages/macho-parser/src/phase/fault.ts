import { type Diagnostic, overlap, type VersionRange } from "@premain/phase";
import type { FatalOn } from "./policy.ts";

/** Something wrong with an image, before it is known which OS versions are being judged. */
export interface Fault extends Pick<Diagnostic, "code" | "message" | "cause" | "fix" | "deferred"> {
  readonly fatalOn: FatalOn;
  /** How to report it where it is not fatal. Left out, it is then not worth reporting. */
  readonly otherwise?: "warning" | "note";
}

export interface Judgement {
  /** The image's name. */
  readonly image: string;
  readonly os: VersionRange;
  readonly purpose: "launch" | "check";
}

/** An error for each fault that is fatal on a judged version. Only `check` hears of the others. */
export function judge(faults: Iterable<Fault>, { image, os, purpose }: Judgement): Diagnostic[] {
  return [...faults].flatMap(({ fatalOn, otherwise, ...finding }): Diagnostic[] => {
    const fatal = fatalOn && overlap(os, fatalOn);
    if (!fatal) return otherwise && purpose === "check" ? [{ ...finding, severity: otherwise, image }] : [];
    const onAll = fatal.oldest === os.oldest && fatal.newest === os.newest;
    return [{ ...finding, severity: "error", image, ...(onAll ? {} : { os: fatal }) }];
  });
}
