import { isAbsolute } from "node:path";
import { compose } from "@premain/composer";
import { fixturePath } from "../../../fixtures/paths.ts";
import { scratchFolder } from "../../../fixtures/scratch.ts";
import { profile } from "../src/index.ts";

export function profileOf(name, options = {}, pipeline = compose()) {
  return profile(pipeline, isAbsolute(name) ? name : fixturePath(`profile/${name}`), {
    cacheDir: scratchFolder(),
    ...options,
  });
}

export async function reportOf(name, options = {}) {
  return (await profileOf(name, options)).report;
}

export const bytesOf = (value) => Buffer.from(typeof value === "string" ? value : JSON.stringify(value));

/** A report without premain's own times and the state of its cache. */
export const countsOf = ({ phases, closure, ...rest }) => rest;
