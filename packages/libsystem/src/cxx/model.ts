import type { LibraryModel } from "@premain/phase/guest";

export const libcxxModel: LibraryModel = { exports: [] };
