import { Buffer } from "node:buffer";
import { type Exports, hostFunction, int, named, none, ptr } from "@premain/phase/guest";
import { compare } from "../string/memory.ts";
import { asBuffer, writeText } from "../text.ts";

const SIZE = 16;

function unparse(inCase: (text: string) => string): Exports[string] {
  return hostFunction([ptr, ptr], none, ({ memory }, uuid, buffer) => {
    const digits = asBuffer(memory.bytes(uuid, SIZE)).toString("hex");
    writeText(memory, buffer, inCase(digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")));
  });
}

/** `<uuid/uuid.h>`. */
export const uuidHeader = (): Exports => ({
  ...named(
    "uuid_generate uuid_generate_random",
    hostFunction([ptr], none, ({ memory, random }, uuid) => {
      const bytes = memory.writable(uuid, SIZE);
      random.fill(bytes);
      bytes[6] = (bytes[6] & 0x0f) | 0x40;
      bytes[8] = (bytes[8] & 0x3f) | 0x80;
    }),
  ),
  uuid_clear: hostFunction([ptr], none, ({ memory }, uuid) => memory.fill(uuid, 0, SIZE)),
  uuid_copy: hostFunction([ptr, ptr], none, ({ memory }, to, from) => memory.copy(to, from, SIZE)),
  uuid_compare: hostFunction([ptr, ptr], int, ({ memory }, a, b) => compare(memory, a, b, SIZE)),
  uuid_is_null: hostFunction([ptr], int, ({ memory }, uuid) =>
    Number(memory.bytes(uuid, SIZE).every((byte) => byte === 0)),
  ),
  uuid_parse: hostFunction([ptr, ptr], int, ({ memory }, textAt, uuid) => {
    const text = memory.cString(textAt, 37);
    if (!/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text)) return -1;
    memory.write(uuid, Buffer.from(text.replaceAll("-", ""), "hex"));
    return 0;
  }),
  ...named(
    "uuid_unparse uuid_unparse_upper",
    unparse((text) => text.toUpperCase()),
  ),
  uuid_unparse_lower: unparse((text) => text),
});
