import fc from "fast-check";
import { expect, test } from "vitest";
import { ByteView } from "../src/binary/byte-view.ts";
import { StringTable } from "../src/binary/string-table.ts";

test("a long listing gives each name as decoding it alone does, whatever its bytes", () => {
  const odd = fc.array(fc.tuple(fc.nat(), fc.uint8Array({ maxLength: 4 })), { maxLength: 4 });
  fc.assert(
    fc.property(odd, (patches) => {
      const bytes = Buffer.from(Array.from({ length: 4000 }, (_, index) => `_symbol${index}\0`).join(""));
      for (const [at, patch] of patches) bytes.set(patch, at % (bytes.length - 5));
      const table = new StringTable(new ByteView(bytes, "names", true));
      const offsets = Array.from({ length: Math.floor(bytes.length / 7) }, (_, index) => index * 7);
      expect(offsets.map((at) => table.at(at))).toEqual(
        offsets.map((at) => bytes.toString("utf8", at, bytes.indexOf(0, at))),
      );
    }),
    { seed: 1, numRuns: 40 },
  );
});
