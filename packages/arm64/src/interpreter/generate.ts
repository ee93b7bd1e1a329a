import { TABLES } from "../layout.ts";
import { aesTables, crcTables } from "../semantics/crypto-polynomial.ts";
import { COMMON_ENCODINGS, VECTOR_ENCODINGS } from "../semantics/encodings.ts";
import { READ_FLAGS, writeReadFlags } from "../semantics/flags.ts";
import { estimateTables } from "../semantics/float-estimate.ts";
import { EXACT, writeExact } from "../semantics/float-exact.ts";
import type { Encoding } from "../semantics/machine.ts";
import type { Code } from "../wasm/code.ts";
import { ModuleBuilder } from "../wasm/module.ts";
import { type Callee, call, i32 } from "../wasm/value.ts";
import { defineControl, IMPORTS } from "./control.ts";
import { buildDecodeTable, decodeAndExecute, leaf, type Rule } from "./decode-table.ts";
import { DENIES, HANDLER, HandlerMachine, Outcome, writeDenies } from "./handler.ts";

/** V8 compiles a function at its first call, so small functions keep a short run cheap. */
const FUNCTION_SIZE = 2000;
const HANDLERS_PER_FUNCTION = 256;

type Pending = [encoding: Encoding, mask: number, bits: number];

/** Vector arithmetic is most of the interpreter and few launches use any, so it is a module of its own. */
export type InterpreterPart = "common" | "vector";

export function generateInterpreter(part: InterpreterPart): Uint8Array<ArrayBuffer> {
  return (part === "common" ? commonModule() : vectorModule()).finish();
}

const LOAD_VECTOR_PART: Callee = { name: "loadVectorPart", parameters: [] };

function commonModule(): ModuleBuilder {
  const module = new ModuleBuilder([...IMPORTS, LOAD_VECTOR_PART]);
  defineHandlers(module, COMMON_ENCODINGS, TABLES.commonDecode, (code) => {
    // This puts the vector part's `execute` in the slot of the function that is running.
    code.push(call(LOAD_VECTOR_PART));
    code.tailCallIndirect(0, HANDLER, ...code.parameters, i32(0));
  });
  // Translated code can need these before the vector part has been loaded.
  module.data(TABLES.aes, aesTables());
  module.data(TABLES.crc, crcTables());
  module.data(TABLES.estimates, estimateTables());
  module.define(EXACT, writeExact);
  module.define(READ_FLAGS, writeReadFlags);
  module.define(DENIES, writeDenies);
  module.export(DENIES);
  defineControl(module);
  return module;
}

function vectorModule(): ModuleBuilder {
  const module = new ModuleBuilder([EXACT, DENIES]);
  defineHandlers(module, VECTOR_ENCODINGS, TABLES.vectorDecode, writeUndefined);

  const execute = { ...HANDLER, name: "execute" };
  module.define(execute, (code) =>
    code.return(decodeAndExecute(code, TABLES.vectorDecode, code.parameters[0], code.parameters[1])),
  );
  module.export(execute);
  return module;
}

function writeUndefined(code: Code): void {
  code.return(i32(Outcome.undefined));
}

/** Adds the table of handlers. Its slot 0 is for words that match no encoding, and slot 1 for those that are undefined. */
function defineHandlers(
  module: ModuleBuilder,
  encodings: readonly Encoding[],
  decodeTable: number,
  writeUnmatched: (code: Code) => void,
): void {
  const functions: Callee[] = [];
  const rules: Rule[] = [];
  const addFunction = (write: (code: Code) => void): void => {
    const callee = { ...HANDLER, name: `handlers${functions.length}` };
    module.define(callee, write);
    functions.push(callee);
  };
  addFunction(writeUnmatched);
  addFunction(writeUndefined);
  const pending = encodings.map((encoding): Pending => [encoding, encoding.mask, encoding.bits]).reverse();
  while (pending.length > 0) addFunction((code) => writeHandlers(code, pending, functions.length, rules));
  module.table("handlers", functions);
  module.data(decodeTable, new Uint8Array(buildDecodeTable(rules).buffer));
}

/** Fills one function with handlers from `pending`, and adds the rules that decode to them. */
function writeHandlers(code: Code, pending: Pending[], slot: number, rules: Rule[]): void {
  const handlers: number[][] = [];
  for (let size = 0; size < FUNCTION_SIZE && handlers.length < HANDLERS_PER_FUNCTION; ) {
    const next = pending.pop();
    if (!next) break;
    const [encoding, mask, bits] = next;
    const machine = new HandlerMachine(code, mask, bits);
    const handler = code.capture(() => {
      encoding.execute(machine);
      machine.finish();
    });
    for (const alternative of machine.alternatives) pending.push([encoding, ...alternative]);
    rules.push({
      mask: machine.mask,
      bits: machine.bits,
      leaf: machine.isUndefined ? leaf(1, 0) : leaf(slot, handlers.length),
    });
    if (machine.isUndefined) continue;
    handlers.push(handler);
    size += handler.length;
  }
  if (handlers.length === 0) return;
  code.jumpTable(code.parameters[2], handlers.map(() => code.open("block")).reverse());
  for (const handler of handlers) {
    code.close();
    code.append(handler);
  }
}
