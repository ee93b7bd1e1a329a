import { exceptions, type LibraryModel, provide } from "@premain/phase/guest";
import { exceptionH } from "./exception-header.ts";
import { exceptionRuntime } from "./exceptions.ts";
import { guardsH } from "./guards.ts";
import { newH } from "./new.ts";
import { standardExceptionsH } from "./standard-exceptions.ts";
import { typeInfoH } from "./type-info.ts";

export const libcxxAbiModel: LibraryModel = {
  exports: [exceptionH, standardExceptionsH, typeInfoH, guardsH, newH],
  attach: (guest) => provide(guest, exceptions, exceptionRuntime(guest)),
};
