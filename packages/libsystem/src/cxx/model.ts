import type { LibraryModel } from "@premain/phase/guest";
import { directoriesH } from "./filesystem/directories.ts";
import { operationsH } from "./filesystem/operations.ts";
import { pathH } from "./filesystem/path.ts";
import { facetsH } from "./io/facets.ts";
import { iosH } from "./io/ios-header.ts";
import { localeH } from "./io/locale.ts";
import { streamsH } from "./io/streams.ts";
import { algorithmH } from "./std/algorithm.ts";
import { chronoH } from "./std/chrono.ts";
import { errorsH } from "./std/errors.ts";
import { futureH } from "./std/future.ts";
import { memoryH } from "./std/memory.ts";
import { mutexH } from "./std/mutex.ts";
import { numbersH } from "./std/numbers.ts";
import { regexH } from "./std/regex.ts";
import { stringH } from "./std/string.ts";
import { threadH } from "./std/thread.ts";

export const libcxxModel: LibraryModel = {
  exports: [
    stringH,
    numbersH,
    errorsH,
    memoryH,
    algorithmH,
    chronoH,
    mutexH,
    threadH,
    futureH,
    facetsH,
    localeH,
    iosH,
    streamsH,
    regexH,
    pathH,
    operationsH,
    directoriesH,
  ],
};
