import type { Exports } from "@premain/phase/guest";
import { ctypeHeader } from "./locale/ctype.ts";
import { multibyteHeader } from "./locale/multibyte.ts";
import { localeHeader } from "./locale/selection.ts";
import { stackChecks } from "./runtime/stack.ts";
import { stdioCustom } from "./stdio/custom.ts";
import { stdioOpening } from "./stdio/open.ts";
import { stdioPrinting } from "./stdio/print.ts";
import { stdioScanning } from "./stdio/scan.ts";
import { stdioTransfers } from "./stdio/transfer.ts";
import { stdioWide } from "./stdio/wide.ts";
import { abortHeader } from "./stdlib/abort.ts";
import { conversionHeader } from "./stdlib/conversion.ts";
import { environmentHeader } from "./stdlib/environment.ts";
import { exitHeader } from "./stdlib/exit.ts";
import { getoptHeader } from "./stdlib/getopt.ts";
import { mallocHeader } from "./stdlib/malloc.ts";
import { randomHeader } from "./stdlib/random.ts";
import { searchHeader } from "./stdlib/search.ts";
import { sortHeader } from "./stdlib/sort.ts";
import { zonesHeader } from "./stdlib/zones.ts";
import { checkedHeader } from "./string/checked.ts";
import { errorsHeader } from "./string/errors.ts";
import { memoryHeader } from "./string/memory.ts";
import { stringHeader } from "./string/string.ts";
import { wideStringHeader } from "./string/wide.ts";

/** The C library, apart from its files and threads. */
export const cHeaders: readonly Exports[] = [
  abortHeader,
  checkedHeader,
  conversionHeader,
  ctypeHeader,
  environmentHeader,
  errorsHeader,
  exitHeader,
  getoptHeader,
  localeHeader,
  mallocHeader,
  memoryHeader,
  multibyteHeader,
  randomHeader,
  searchHeader,
  sortHeader,
  stackChecks,
  stdioCustom,
  stdioOpening,
  stdioPrinting,
  stdioScanning,
  stdioTransfers,
  stdioWide,
  stringHeader,
  wideStringHeader,
  zonesHeader,
];
