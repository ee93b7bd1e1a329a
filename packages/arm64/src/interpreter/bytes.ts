import { generateInterpreter } from "./generate.ts";

/** The build replaces this module with one that holds the finished bytes. */
export function interpreterBytes(): Uint8Array<ArrayBuffer> {
  return generateInterpreter();
}
