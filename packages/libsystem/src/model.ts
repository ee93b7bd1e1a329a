import { cLibrary, exitHandlers, type LibraryModel, loader, provide } from "@premain/phase/guest";
import { fileHeaders } from "./files/index.ts";
import { formatPieces } from "./format/printf.ts";
import { cHeaders } from "./headers.ts";
import { environment, getenv } from "./stdlib/environment.ts";
import { createExitHandlers } from "./stdlib/exit.ts";
import { sysctlValue } from "./system/sysctl.ts";
import { attachThreads, libdispatchInit, threadHeaders } from "./threads/index.ts";

const headers = [...cHeaders, ...fileHeaders, ...threadHeaders];

/** Variants differ from the plain function in limits and in cancellation, and not in what is modelled. */
const VARIANT = /(\$(DARWIN_EXTSN|NOCANCEL|UNIX2003|INODE64|1050))+$/;

export const libSystemModel: LibraryModel = {
  exports: headers,
  fallback(guest, name) {
    const plain = name.replace(VARIANT, "");
    const isModelled =
      plain !== name && headers.findLast((header) => Object.hasOwn(header, plain)) !== undefined;
    return isModelled ? loader(guest).systemSymbol(plain) : undefined;
  },
  attach(guest) {
    provide(guest, exitHandlers, createExitHandlers(guest));
    provide(guest, cLibrary, {
      format: (format, args, own) => formatPieces(guest, format, args, own),
      getenv: (name) => getenv(guest, name),
      environment: () => environment(guest),
      sysctl(name) {
        const value = sysctlValue(guest, name);
        return typeof value === "object" ? undefined : typeof value === "bigint" ? Number(value) : value;
      },
    });
    attachThreads(guest);
  },
  initialize: (guest) => guest.span({ kind: "step", name: "libSystem_initializer" }, libdispatchInit(guest)),
};
