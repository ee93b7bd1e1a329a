import { ByteView } from "../binary/byte-view.ts";
import { ARCHIVE_MAGIC, identify } from "./identify.ts";

export interface ArchiveMember {
  readonly name: string;
  /** Where the contents start in the archive. */
  readonly offset: number;
  /** A view of the archive's own bytes: usually an object file, or LLVM bitcode. */
  readonly bytes: Uint8Array;
}

const HEADER_SIZE = 60;
const HEADER_END = "`\n";
/** BSD's long names: this, then a length. The name opens the member's contents. */
const BSD_NAME = "#1/";
const GNU_NAME_TABLE = "//";
const SYMBOL_INDEX = /^(__\.SYMDEF(_64)?( SORTED)?|\/|\/SYM64\/)$/;
/** No file system allows a longer name, and the bound keeps names that share a table from growing without end. */
const NAME_LIMIT = 1024;

/** The members of a static archive, in Apple's or GNU's format, without its index of symbols. */
export function archiveMembers(bytes: Uint8Array): ArchiveMember[] {
  const archive = new ByteView(bytes, "the archive", true);
  if (identify(bytes) !== "archive") throw archive.malformed("its magic number is wrong");
  const members: ArchiveMember[] = [];
  let gnuNames = archive.slice(0, 0, "the table of names");
  for (let position = ARCHIVE_MAGIC.length; position < bytes.length; ) {
    const header = archive.slice(position, HEADER_SIZE, "a member's header");
    if (header.fixedString(58, 2) !== HEADER_END) throw header.malformed("it does not end as it should", 58);
    const size = decimal(header, 48, 10);
    const contents = archive.slice(position + HEADER_SIZE, size, "a member");
    const stored = header.fixedString(0, 16).trimEnd();
    const nameSize = stored.startsWith(BSD_NAME) ? decimal(header, BSD_NAME.length, 13) : 0;
    const name = nameSize > 0 ? contents.fixedString(0, nameSize) : stored;
    if (stored === GNU_NAME_TABLE) {
      gnuNames = contents;
    } else if (!SYMBOL_INDEX.test(name)) {
      const offset = position + HEADER_SIZE + nameSize;
      members.push({
        name: nameSize > 0 ? name : gnuName(stored, gnuNames),
        offset,
        bytes: contents.bytes.subarray(nameSize),
      });
    }
    position += HEADER_SIZE + size + (size % 2);
  }
  return members;
}

function decimal(header: ByteView, offset: number, size: number): number {
  const text = header.fixedString(offset, size).trim();
  if (!/^\d+$/.test(text)) throw header.malformed("a size is not a number", offset);
  return Number(text);
}

/** GNU ends a name with a slash, and writes a long one as a slash and its offset in the table of names. */
function gnuName(stored: string, table: ByteView): string {
  if (!/^\/\d+$/.test(stored)) return stored.replace(/\/$/, "");
  const offset = Number(stored.slice(1));
  table.require(offset, 1, "a member's name");
  return table.fixedString(offset, Math.min(NAME_LIMIT, table.length - offset)).split("/\n", 1)[0];
}
