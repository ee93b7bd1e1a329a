import { hostFunction, type LibraryModel, none } from "@premain/phase/guest";

export const model: LibraryModel = { exports: [{ _objc_init: hostFunction([], none, () => {}) }] };
