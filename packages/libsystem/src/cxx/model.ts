import type { LibraryModel } from "@premain/phase/guest";
import { directoriesHeader } from "./filesystem/directories.ts";
import { operationsHeader } from "./filesystem/operations.ts";
import { pathHeader } from "./filesystem/path.ts";
import { facetsHeader } from "./io/facets.ts";
import { iosHeader } from "./io/ios-header.ts";
import { localeHeader } from "./io/locale.ts";
import { streamsHeader } from "./io/streams.ts";
import { algorithmHeader } from "./std/algorithm.ts";
import { chronoHeader } from "./std/chrono.ts";
import { errorsHeader } from "./std/errors.ts";
import { futureHeader } from "./std/future.ts";
import { memoryHeader } from "./std/memory.ts";
import { mutexHeader } from "./std/mutex.ts";
import { numbersHeader } from "./std/numbers.ts";
import { regexHeader } from "./std/regex.ts";
import { stringHeader } from "./std/string.ts";
import { threadHeader } from "./std/thread.ts";

export const libcxxModel: LibraryModel = {
  exports: [
    stringHeader,
    numbersHeader,
    errorsHeader,
    memoryHeader,
    algorithmHeader,
    chronoHeader,
    mutexHeader,
    threadHeader,
    futureHeader,
    facetsHeader,
    localeHeader,
    iosHeader,
    streamsHeader,
    regexHeader,
    pathHeader,
    operationsHeader,
    directoriesHeader,
  ],
};
