import { posix } from "node:path";
import { type Address, type Exports, type Guest, hostFunction, ptr } from "@premain/phase/guest";
import { failWithNull } from "../errno.ts";
import { type ByteString, readText, staticBuffer, writeText } from "../text.ts";

const MAXPATHLEN = 1024;

/** Darwin's forms leave their argument as it is, and answer in storage of their own or the caller's. */
function pathPart(name: string, part: (path: ByteString) => ByteString): Exports {
  const storage = staticBuffer(MAXPATHLEN);
  const write = (guest: Guest, path: Address, buffer: Address): Address => {
    const text = part(path === 0 ? "" : readText(guest.memory, path));
    return text.length < MAXPATHLEN
      ? writeText(guest.memory, buffer, text) && buffer
      : failWithNull(guest, "ENAMETOOLONG");
  };
  return {
    [name]: hostFunction([ptr], ptr, (guest, path) => write(guest, path, storage(guest))),
    [`${name}_r`]: hostFunction([ptr, ptr], ptr, write),
  };
}

/** `<libgen.h>`. */
export const libgenHeader: Exports = {
  ...pathPart("basename", (path) => posix.basename(path) || (path === "" ? "." : "/")),
  // Node leaves the extra slashes of `a//b` in place.
  ...pathPart("dirname", (path) => posix.dirname(path).replace(/(^\/|[^/])\/+$/, "$1")),
};
