// The command line, the system's version, and the ways in which Swift ends a program.

import {
  abort,
  bool,
  type Exports,
  type Guest,
  guestProcess,
  hostFunction,
  hostVariable,
  immediately,
  int,
  loader,
  long,
  named,
  none,
  ptr,
  sizeT,
  struct,
  uint,
  uint8,
  uint64,
  unmodelled,
} from "@premain/phase/guest";
import { callSystem } from "../abi/convention.ts";
import { typeName } from "../metadata/names.ts";
import { systemType } from "../metadata/system-types.ts";
import { withError } from "../runtime/errors.ts";
import { buildArray } from "./array.ts";
import { fatalError } from "./fatal.ts";
import { describe } from "./printing.ts";
import { staticText, stringType } from "./string.ts";
import { makeString, string, textOf } from "./string-storage.ts";

const STATIC_STRING = [ptr, sizeT, uint8] as const;
const version = struct("_SwiftNSOperatingSystemVersion", { major: long, minor: long, patch: long });

function systemVersion(guest: Guest): { major: number; minor: number; patch: number } {
  const { os } = guestProcess(guest);
  return { major: os >>> 16, minor: (os >> 8) & 0xff, patch: os & 0xff };
}

export const processFunctions: Exports = {
  swift_once: hostFunction([ptr, ptr, uint64], none, (guest, predicate, body, context) =>
    callSystem(guest, "dispatch_once_f", [ptr, uint64, ptr], none, predicate, context, body),
  ),
  // Gives nil while a `dynamic` function is itself the one to run.
  swift_getFunctionReplacement: hostFunction([ptr, ptr], ptr, (guest, link, current) => {
    const { images } = loader(guest);
    const isReplaced =
      guest.memory.pointer(link) !== current ||
      images.some((image) => image.file && loader(guest).section(image, "__swift5_replace"));
    return isReplaced ? unmodelled("Swift's dynamic replacement of functions") : 0;
  }),
  swift_isaMask: hostVariable(uint64, () => 0x0000_7fff_ffff_fff8n),
  swift_stdlib_random: hostFunction([ptr, sizeT], none, (guest, buffer, size) =>
    guest.random.fill(guest.memory.writable(buffer, size)),
  ),

  $ss11CommandLineO4argcs5Int32VvgZ: hostFunction([], int, (guest) => guestProcess(guest).args.length),
  $ss11CommandLineO10unsafeArgvSpySpys4Int8VGSgGvgZ: hostFunction(
    [],
    ptr,
    (guest) => guestProcess(guest).argv,
  ),
  $ss11CommandLineO9argumentsSaySSGvgZ: hostFunction([], ptr, (guest) =>
    buildArray(guest, systemType(guest, stringType), guestProcess(guest).args, (to, text) =>
      immediately(() => guest.memory.store(string, to, makeString(guest, text))),
    ),
  ),

  _swift_stdlib_operatingSystemVersion: hostFunction([], version, systemVersion),
  $ss26_stdlib_isOSVersionAtLeastyBi1_Bw_BwBwtF: hostFunction(
    [long, long, long],
    bool,
    (guest, ...wanted) => {
      const { major, minor, patch } = systemVersion(guest);
      return (major - wanted[0] || minor - wanted[1] || patch - wanted[2]) >= 0;
    },
  ),

  $ss17_assertionFailure__5flagss5NeverOs12StaticStringV_SSs6UInt32VtF: hostFunction(
    [...STATIC_STRING, string],
    none,
    (guest, start, count, flags, message) =>
      fatalError(guest, textOf(guest, message), staticText(guest, start, count, flags)),
  ),
  $ss17_assertionFailure__4file4line5flagss5NeverOs12StaticStringV_SSAHSus6UInt32VtF: hostFunction(
    [...STATIC_STRING, string, ...STATIC_STRING, sizeT],
    none,
    (guest, start, count, flags, message, file, fileCount, fileFlags, line) => {
      const place = `${staticText(guest, file, fileCount, fileFlags)}:${line}`;
      fatalError(guest, textOf(guest, message), `${place}: ${staticText(guest, start, count, flags)}`);
    },
  ),
  ...named(
    "$ss17_assertionFailure__4file4line5flagss5NeverOs12StaticStringV_A2HSus6UInt32VtF $ss18_fatalErrorMessage__4file4line5flagss5NeverOs12StaticStringV_A2HSus6UInt32VtF",
    hostFunction([...STATIC_STRING, ...STATIC_STRING, ...STATIC_STRING, sizeT], none, (guest, ...words) => {
      const [prefix, message, file] = [0, 3, 6].map((at) =>
        staticText(guest, words[at], words[at + 1], words[at + 2]),
      );
      fatalError(guest, message, `${file}:${words[9]}: ${prefix}`);
    }),
  ),
  _swift_stdlib_reportUnimplementedInitializer: hostFunction(
    [ptr, uint, ptr, uint],
    none,
    (guest, cls, classCount, name, count) =>
      fatalError(
        guest,
        `Use of unimplemented initializer '${staticText(guest, name, count, 0)}' for class '${staticText(guest, cls, classCount, 0)}'`,
      ),
  ),
  $ss27_diagnoseUnexpectedEnumCase4types5NeverOxm_tlF: hostFunction([ptr], none, (guest, type) =>
    fatalError(
      guest,
      `unexpected enum case while switching on value of type '${typeName(guest, type, false)}'`,
    ),
  ),
  swift_unexpectedError: hostFunction([ptr], none, function* (guest, error) {
    const text = yield* withError(guest, error, (thrown) => describe(guest, thrown, true));
    fatalError(guest, `'try!' expression unexpectedly raised an error: ${text}`);
  }),
  swift_errorInMain: hostFunction([ptr], none, function* (guest, error) {
    const text = yield* withError(guest, error, (thrown) => describe(guest, thrown, true));
    fatalError(guest, `Error raised at top level: ${text}`);
  }),
  swift_deletedMethodError: hostFunction([], none, () => abort("Fatal error: Call of deleted method")),
};
