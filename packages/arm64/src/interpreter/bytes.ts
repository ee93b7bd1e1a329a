import { generateInterpreter, type InterpreterPart } from "./generate.ts";

/** The build replaces this module with one that holds the finished bytes. */
export function interpreterBytes(part: InterpreterPart): Uint8Array<ArrayBuffer> {
  return generateInterpreter(part);
}
