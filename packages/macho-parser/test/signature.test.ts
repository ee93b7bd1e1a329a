import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readCodeSignature, verifyCodeSignature } from "../src/index.ts";
import { imageOf } from "./images.ts";

const hash = (algorithm, bytes) => createHash(algorithm).update(bytes).digest();
const verify = (image) => verifyCodeSignature(image, readCodeSignature(image), hash);

test.each(["main", "libexports.dylib", "entitled"])("%s, from its own signer, verifies", (name) => {
  expect(verify(imageOf(name))).toMatchObject({ valid: true, badPages: [] });
  expect(readCodeSignature(imageOf(name)).directory.hasFlag("ADHOC")).toBe(true);
});

test("an unsigned image has no signature", () => {
  expect(readCodeSignature(imageOf("main-x86_64"))).toBeUndefined();
});

test("any changed byte is traced to its page", () => {
  const { codeLimit, pageSize } = readCodeSignature(imageOf("main")).directory;
  const property = fc.property(fc.nat(codeLimit - 1), (offset) => {
    const image = imageOf("main");
    image.bytes[offset] ^= 1;
    expect(verify(image)).toMatchObject({ valid: false, badPages: [Math.floor(offset / pageSize)] });
  });
  fc.assert(property, { seed: 3, numRuns: 50, examples: [[0], [codeLimit - 1]] });
});

test("entitlements are read, and sealed", () => {
  const image = imageOf("entitled");
  const { entitlements, directory, blobs } = readCodeSignature(image);
  expect(directory.identifier).toBe("com.example.entitled");
  expect(entitlements).toBe(
    readFileSync(new URL("../../../fixtures/src/macho/entitlements.plist", import.meta.url), "utf8"),
  );
  blobs.get(5).bytes[20] ^= 1;
  const { valid, slots } = verify(image);
  expect([valid, slots.map(({ name, status }) => `${name} ${status}`)]).toEqual([
    false,
    ["requirements valid", "entitlements invalid"],
  ]);
});
