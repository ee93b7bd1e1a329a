import type { ByteView } from "../binary/byte-view.ts";

/** A library's name and packed versions, as in `LC_ID_DYLIB`. */
export interface Dylib {
  readonly path: string;
  readonly currentVersion: number;
  readonly compatibilityVersion: number;
}

export type LinkKind = "normal" | "weak" | "reexport" | "upward";

export interface Dependency extends Dylib {
  /** A link can be several kinds at once. This is the first of re-export, weak and upward that applies. */
  readonly kind: LinkKind;
  readonly weak: boolean;
  readonly reexport: boolean;
  readonly upward: boolean;
  /** `DYLIB_USE_DELAYED_INIT`: loaded at launch, initialized at first use. */
  readonly delayed: boolean;
}

const DYLIB_USE_MARKER = 0x1a74_1800;
const DYLIB_USE_COMMAND_SIZE = 28;
const USE_FLAGS = { normal: 0, weak: 1, reexport: 2, upward: 4, delayed: 8 } as const;

/** An `lc_str`: the field at `field` holds the string's offset in the command. */
export function readCommandString(command: ByteView, field: number): string {
  return command.cString(command.u32(field));
}

export function readDylib(command: ByteView): Dylib {
  return {
    path: readCommandString(command, 8),
    currentVersion: command.u32(16),
    compatibilityVersion: command.u32(20),
  };
}

/** `dylib_use_command` marks itself in the timestamp of a `dylib_command`, and adds a word of flags. */
export function readDependency(command: ByteView, commandKind: LinkKind): Dependency {
  const hasFlags = command.u32(8) === DYLIB_USE_COMMAND_SIZE && command.u32(12) === DYLIB_USE_MARKER;
  const flags = USE_FLAGS[commandKind] | (hasFlags ? command.u32(24) : 0);
  const has = (flag: keyof typeof USE_FLAGS): boolean => (flags & USE_FLAGS[flag]) !== 0;
  return {
    ...readDylib(command),
    kind: (["reexport", "weak", "upward"] as const).find(has) ?? "normal",
    weak: has("weak"),
    reexport: has("reexport"),
    upward: has("upward"),
    delayed: has("delayed"),
  };
}
