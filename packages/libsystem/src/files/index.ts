import type { Exports } from "@premain/phase/guest";
import { copyfileHeader } from "./copyfile.ts";
import { direntHeader } from "./dirent.ts";
import { fcntlHeader } from "./fcntl.ts";
import { fnmatchHeader } from "./fnmatch.ts";
import { ftsHeader } from "./fts.ts";
import { globHeader } from "./glob.ts";
import { mmanHeader } from "./mman.ts";
import { namesHeader } from "./names.ts";
import { pollHeader } from "./poll.ts";
import { sharedMemoryHeader } from "./shared-memory.ts";
import { statHeader } from "./stat.ts";
import { temporaryHeader } from "./temporary.ts";
import { terminalHeader } from "./terminal.ts";
import { transferHeader } from "./transfer.ts";
import { volumesHeader } from "./volumes.ts";
import { xattrHeader } from "./xattr.ts";

export const fileHeaders: Exports[] = [
  copyfileHeader,
  direntHeader,
  fcntlHeader,
  fnmatchHeader,
  ftsHeader,
  globHeader,
  mmanHeader,
  namesHeader,
  pollHeader,
  sharedMemoryHeader,
  statHeader,
  temporaryHeader,
  terminalHeader,
  transferHeader,
  volumesHeader,
  xattrHeader,
];
