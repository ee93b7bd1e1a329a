import { identify } from "@premain/macho-parser";
import { peek, type TreeNode } from "@premain/vfs";

const MH_EXECUTE = 2;

/** What a file is, from its headers alone. For a fat file, the first slice decides. */
export function binaryKind(file: TreeNode): "executable" | "library" | undefined {
  let header = peek(file, 0, 24);
  if (identify(header) === "unknown") return undefined;
  if (identify(header) === "fat") {
    const isWide = header[3] === 0xbf;
    header = peek(file, header.readUInt32BE(isWide ? 20 : 16), 16);
  }
  if (identify(header) === "archive") return "library";
  const fileType = header[0] === 0xfe ? header.readUInt32BE(12) : header.readUInt32LE(12);
  // A damaged file goes on as an executable, for the parser to say what is wrong with it.
  return identify(header) !== "mach-o" || fileType === MH_EXECUTE || fileType === 0
    ? "executable"
    : "library";
}

export function isZip(file: TreeNode): boolean {
  return ["PK\x03\x04", "PK\x05\x06"].includes(peek(file, 0, 4).toString("latin1"));
}

const COMPRESSED = "a compressed archive but not a zip; unpack it first";

/** Files that people pass by mistake, by how they start. */
const LOOKALIKES: readonly (readonly [string, string])[] = [
  ["\x7fELF", "an ELF file, for Linux; use the macOS or iOS build"],
  ["MZ", "a Windows program; use the macOS or iOS build"],
  ["#!", "a script; name the program that it starts"],
  ["version https://git-lfs", "a Git LFS pointer; run `git lfs pull` to get the real file"],
  ["--- !tapi", "a text stub, which has no code; name the real library"],
  ["\0\x05\x16\x07", "Finder's metadata for another file; name the file without `._`"],
  ["xar!", "an installer package; expand it first"],
  ["\x1f\x8b", COMPRESSED],
  ["BZh", COMPRESSED],
  ["\xfd7zXZ", COMPRESSED],
  ["7z\xbc\xaf", COMPRESSED],
  ["\x28\xb5\x2f\xfd", COMPRESSED],
];

/** Finishes the sentence "It is …" for a file that is not Mach-O, where that can be told. */
export function describeForeign(file: TreeNode): string | undefined {
  const { size } = file.status();
  if (size === 0) return "empty";
  const start = peek(file, 0, 512).toString("latin1");
  if (start.startsWith("ustar", 257)) return "a tar archive; unpack it first";
  if (size >= 512 && peek(file, size - 512, 4).toString() === "koly")
    return "a disk image; copy the app out of it";
  return LOOKALIKES.find(([magic]) => start.startsWith(magic))?.[1];
}
