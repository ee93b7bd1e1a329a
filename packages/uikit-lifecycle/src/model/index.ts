import type { LibraryModel } from "@premain/phase/guest";

export const uikitModel: LibraryModel = {};
