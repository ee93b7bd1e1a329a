import { createHash } from "node:crypto";
import { posix } from "node:path";
import { type Files, type ImageFile, isSimulator, runsOnMac } from "@premain/phase";
import {
  type CodeSignature,
  hex,
  type MachO,
  MalformedImage,
  readCodeSignature,
  type SealedFiles,
  type Verification,
  verifyCodeSignature,
} from "../index.ts";
import type { Fault } from "./fault.ts";
import { ALWAYS } from "./policy.ts";

const code = "bad-signature";
const SIGN_LAST =
  "Sign last, after every tool that edits it. For a local Mac program, codesign --force --sign - is enough.";
const KILLED = "killed with SIGKILL (Code Signature Invalid)";

/** An app and its extensions link the same frameworks, and hashing is the dearest part of judging one. */
const verified = new WeakMap<MachO, Verification>();

/** Verifies a signature with Node's hash functions. */
export function verifySignature(image: MachO, signature: CodeSignature, sealed?: SealedFiles): Verification {
  return verifyCodeSignature(
    image,
    signature,
    (algorithm, bytes) => createHash(algorithm).update(bytes).digest(),
    sealed,
  );
}

export function signatureFaults(
  image: MachO,
  file: ImageFile,
  path: string,
  files: Files | undefined,
): Fault[] {
  try {
    const signature = readCodeSignature(image);
    if (!signature) return unsignedFaults(file);
    const verification =
      verified.get(image) ?? verifySignature(image, signature, files && sealedFiles(files, path));
    verified.set(image, verification);
    return [...mismatches(image, file, signature, verification), ...adHocFaults(file, signature)];
  } catch (error) {
    if (!(error instanceof MalformedImage)) throw error;
    const cause = `Its signature cannot be read: ${error.message}.`;
    return [{ code, message: KILLED, cause, fix: SIGN_LAST, ...enforcement(file) }];
  }
}

/** Intel Macs run code whose signature is broken, unless the signature itself asks them not to. */
function enforcement(
  { arch, platform }: ImageFile,
  signature?: CodeSignature,
): Pick<Fault, "fatalOn" | "otherwise"> {
  const hardened = (["KILL", "HARD", "RUNTIME"] as const).some((flag) => signature?.directory.hasFlag(flag));
  const enforced = !runsOnMac(platform) || arch.startsWith("arm64") || hardened;
  return { fatalOn: enforced ? ALWAYS : undefined, otherwise: "warning" };
}

function unsignedFaults(file: ImageFile): Fault[] {
  if (!runsOnMac(file.platform)) return [notForDevices("not signed")];
  if (!file.arch.startsWith("arm64")) return [];
  const cause = "It has no code signature, and Apple silicon runs no arm64 code without one.";
  // Simulator builds are signed again as they are embedded and installed.
  if (isSimulator(file.platform))
    return [{ code, message: "not signed", cause, fix: SIGN_LAST, fatalOn: undefined, otherwise: "note" }];
  return [{ code, message: KILLED, cause, fix: SIGN_LAST, fatalOn: ALWAYS }];
}

function adHocFaults(file: ImageFile, signature: CodeSignature): Fault[] {
  // A bundle is signed as a whole, so its executable's note stands for its libraries too.
  const applies =
    file.kind === "executable" && !runsOnMac(file.platform) && signature.directory.hasFlag("ADHOC");
  return applies ? [notForDevices("signed ad hoc")] : [];
}

function notForDevices(message: string): Fault {
  return {
    code,
    message,
    cause:
      "That is usual for a CI build, but a device installs only what a developer's certificate has signed.",
    fix: "Sign it with your identity before it is installed.",
    fatalOn: undefined,
    otherwise: "note",
  };
}

function* mismatches(
  image: MachO,
  file: ImageFile,
  signature: CodeSignature,
  { badPages, slots }: Verification,
): Generator<Fault> {
  const { pageCount, pageSize, codeLimit } = signature.directory;
  const killed = (cause: string): Fault => ({
    code,
    message: KILLED,
    cause,
    fix: SIGN_LAST,
    ...enforcement(file, signature),
  });
  const signatureStart = image.linkeditData("LC_CODE_SIGNATURE")?.start ?? 0;
  if (badPages.length > 0) {
    yield killed(
      `It was changed after it was signed: the hashes of ${badPages.length} of its ${pageCount} pages differ, the first at offset ${hex(badPages[0] * pageSize)}.`,
    );
  } else if (codeLimit < signatureStart) {
    yield killed(`Its signature covers only ${codeLimit} of its ${signatureStart} bytes.`);
  }
  for (const { name, status, embedded } of slots) {
    if (status !== "invalid") continue;
    const cause = `Its ${name} changed after it was signed.`;
    // The kernel never reads a bundle's files. A device's installer does, and so does Gatekeeper for a download.
    const fatalOn = runsOnMac(file.platform) ? undefined : ALWAYS;
    yield embedded
      ? killed(cause)
      : {
          code,
          message: `invalid ${name} (it or the signature has been modified)`,
          cause,
          fix: SIGN_LAST,
          fatalOn,
          otherwise: "warning",
          deferred: true,
        };
  }
}

/** iOS keeps a bundle's files beside its binary; macOS in `Contents`, or in a framework's version folder. */
function sealedFiles(files: Files, path: string): SealedFiles {
  const folder = posix.dirname(path);
  const root = folder.endsWith("/Contents/MacOS") ? posix.dirname(folder) : folder;
  const isVersioned = posix.basename(posix.dirname(folder)) === "Versions";
  return {
    infoPlist: files.read(posix.join(root, isVersioned ? "Resources" : "", "Info.plist")),
    resources: files.read(posix.join(root, "_CodeSignature/CodeResources")),
  };
}
