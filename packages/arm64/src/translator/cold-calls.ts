import { ENTER, LEAVE, NOTE_JUMP, RESUME, STEP } from "../linkage.ts";
import type { ModuleBuilder } from "../wasm/module.ts";
import type { Callee } from "../wasm/value.ts";

/**
 * V8 loads a module's tables of imports on entry to any function that calls several, and keeps them in registers.
 * So the calls that regions seldom make go through a function of the module's own.
 */
export function cold(callee: Callee): Callee {
  return { ...callee, name: `${callee.name}Cold` };
}

export function defineColdCalls(module: ModuleBuilder): void {
  for (const callee of [ENTER, RESUME, STEP, LEAVE, NOTE_JUMP]) {
    module.define(cold(callee), (code) => code.tailCall(callee, ...code.parameters));
  }
}
