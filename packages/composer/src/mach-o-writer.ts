// The headers that premain makes for itself: an empty host program's, and a modelled library's.
import { type Header, HeaderFlag } from "@premain/macho-parser";

const MH_MAGIC = 0xfeedface;
const MH_MAGIC_64 = 0xfeedfacf;
export const FileType = { execute: 2, dylib: 6 } as const;
export const Command = {
  segment: 0x1,
  loadDylib: 0xc,
  idDylib: 0xd,
  loadDylinker: 0xe,
  segment64: 0x19,
  uuid: 0x1b,
  buildVersion: 0x32,
  rpath: 0x8000001c,
  main: 0x80000028,
} as const;
export const HEADER_64_SIZE = 32;
export const SEGMENT_64_SIZE = 72;

export type Cpu = Pick<Header, "is64Bit" | "cpuType" | "cpuSubtype">;

export function words(...values: number[]): Buffer {
  return Buffer.from(Uint32Array.from(values).buffer);
}

export function command(code: number, ...parts: Buffer[]): Buffer {
  const size = Math.ceil(parts.reduce((sum, part) => sum + part.length, 8) / 8) * 8;
  return Buffer.concat([words(code, size), ...parts], size);
}

export function commandWithPath(code: number, path: string, ...fields: number[]): Buffer {
  return command(code, words(12 + 4 * fields.length, ...fields), Buffer.from(`${path}\0`));
}

/** A segment with no sections. */
export function segmentCommand(
  { is64Bit }: Cpu,
  name: string,
  places: readonly [address: number, size: number, fileOffset: number, fileSize: number],
  protection: number,
): Buffer {
  return command(
    is64Bit ? Command.segment64 : Command.segment,
    Buffer.concat([Buffer.from(name)], 16),
    is64Bit ? Buffer.from(BigUint64Array.from(places, BigInt).buffer) : words(...places),
    words(protection, protection, 0, 0),
  );
}

/** The header of a two-level, dynamically linked image with one more flag, followed by its commands. */
export function headerAndCommands(
  { is64Bit, cpuType, cpuSubtype }: Cpu,
  fileType: number,
  flag: keyof typeof HeaderFlag,
  commands: readonly Buffer[],
): Buffer {
  const body = Buffer.concat(commands);
  const flags = HeaderFlag.NOUNDEFS | HeaderFlag.DYLDLINK | HeaderFlag.TWOLEVEL | HeaderFlag[flag];
  const fields = [cpuType, cpuSubtype, fileType, commands.length, body.length, flags];
  return Buffer.concat([is64Bit ? words(MH_MAGIC_64, ...fields, 0) : words(MH_MAGIC, ...fields), body]);
}
