import type { Exports } from "@premain/phase/guest";
import { stackChecks } from "./runtime/stack.ts";
import { stdioOpening } from "./stdio/open.ts";
import { stdioPrinting } from "./stdio/print.ts";
import { stdioTransfers } from "./stdio/transfer.ts";
import { abortHeader } from "./stdlib/abort.ts";
import { environmentHeader } from "./stdlib/environment.ts";
import { exitHeader } from "./stdlib/exit.ts";
import { mallocHeader } from "./stdlib/malloc.ts";
import { checkedHeader } from "./string/checked.ts";
import { errorsHeader } from "./string/errors.ts";
import { memoryHeader } from "./string/memory.ts";
import { stringHeader } from "./string/string.ts";

/** The C library, apart from its files and threads. */
export const cHeaders: readonly Exports[] = [
  memoryHeader,
  stringHeader,
  mallocHeader,
  abortHeader,
  checkedHeader,
  environmentHeader,
  errorsHeader,
  exitHeader,
  stackChecks,
  stdioOpening,
  stdioPrinting,
  stdioTransfers,
];
