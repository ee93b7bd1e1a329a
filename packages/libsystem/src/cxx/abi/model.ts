import { exceptions, type LibraryModel, provide } from "@premain/phase/guest";
import { exceptionHeader } from "./exception-header.ts";
import { exceptionRuntime } from "./exceptions.ts";
import { guardsHeader } from "./guards.ts";
import { newHeader } from "./new.ts";
import { standardExceptionsHeader } from "./standard-exceptions.ts";
import { typeInfoHeader } from "./type-info.ts";

export const libcxxAbiModel: LibraryModel = {
  exports: [exceptionHeader, standardExceptionsHeader, typeInfoHeader, guardsHeader, newHeader],
  attach: (guest) => provide(guest, exceptions, exceptionRuntime(guest)),
};
