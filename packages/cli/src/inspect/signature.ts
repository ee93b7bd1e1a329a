import {
  type CodeDirectory,
  type MachO,
  readCodeSignature,
  SignatureFlag,
  type Verification,
} from "@premain/macho-parser";
import { verifySignature } from "@premain/macho-parser/phase";
import { counted, field, flagNames, type Report, type View } from "./view.ts";

interface DescribedSignature
  extends Verification,
    Pick<CodeDirectory, "identifier" | "teamId" | "algorithm" | "pageSize"> {
  readonly adHoc: boolean;
  readonly flags: readonly string[];
  readonly pages: number;
  readonly entitlements?: string;
}

function describeSignature(image: MachO, report: Report): DescribedSignature | undefined {
  const signature = readCodeSignature(image);
  if (!signature) return undefined;
  const { directory, entitlements } = signature;
  const verification = verifySignature(image, signature);
  if (!verification.valid) {
    const fix = "Sign it again, after every tool that edits it.";
    report({ code: "bad-signature", severity: "error", message: "it was changed after it was signed", fix });
  }
  return {
    identifier: directory.identifier,
    teamId: directory.teamId,
    adHoc: directory.hasFlag("ADHOC"),
    flags: flagNames(directory.flags, SignatureFlag),
    algorithm: directory.algorithm,
    pageSize: directory.pageSize,
    pages: directory.pageCount,
    ...verification,
    entitlements,
  };
}

export const signatureView: View = {
  json: (image, report) => ({ signature: describeSignature(image, report) ?? null }),
  text(image, output, report) {
    const signature = describeSignature(image, report);
    if (!signature) return output.line("  Not signed");
    const { pages, pageSize, badPages, encryptedPages, algorithm } = signature;
    field(output, "Identifier", signature.identifier);
    field(
      output,
      "Signer",
      signature.adHoc
        ? "ad hoc"
        : `team ${signature.teamId ?? "not recorded"} (its certificates are not checked)`,
    );
    field(output, "Flags", signature.flags.join(" "));
    field(output, "CDHash", signature.cdhash);
    const matching = pages - badPages.length - encryptedPages;
    field(output, "Pages", `${matching} of ${pages} match (${algorithm}, ${pageSize} bytes each)`);
    field(output, "Encrypted", encryptedPages > 0 && `${counted(encryptedPages, "page")}, not checked`);
    field(output, "Changed pages", badPages.slice(0, 20).join(", ") + (badPages.length > 20 ? ", …" : ""));
    for (const { name, status } of signature.slots) {
      field(output, "Seal", `${name}: ${status === "not-checked" ? "in another file, not checked" : status}`);
    }
    if (!signature.entitlements) return;
    output.line("  Entitlements");
    for (const line of signature.entitlements.trimEnd().split(/\r?\n/))
      output.line(`    ${line.replaceAll("\t", "  ")}`);
  },
};
