import { type Exports, type Table, wasm } from "../wasm/runtime.ts";
import { interpreterBytes } from "./bytes.ts";
import type { InterpreterPart } from "./generate.ts";

/** Immutable, so every Cpu shares them and the machine code that V8 has made of them. */
const modules: Partial<Record<InterpreterPart, object>> = {};

function instantiate(part: InterpreterPart, env: Exports): Exports {
  modules[part] ??= new wasm.Module(interpreterBytes(part));
  return new wasm.Instance(modules[part], { env }).exports;
}

export function instantiateInterpreter(imports: Exports): Exports {
  const loadVectorPart = (): void =>
    (common.handlers as Table).set(0, instantiate("vector", { ...imports, ...common }).execute);
  const common = instantiate("common", { ...imports, loadVectorPart });
  return common;
}
