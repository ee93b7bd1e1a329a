import { TABLES } from "../layout.ts";
import { aesTables, crcTables } from "../semantics/crypto-polynomial.ts";
import { ENCODINGS } from "../semantics/encodings.ts";
import { READ_FLAGS, writeReadFlags } from "../semantics/flags.ts";
import { EXACT, writeExact } from "../semantics/float-exact.ts";
import type { Encoding } from "../semantics/machine.ts";
import type { Code } from "../wasm/code.ts";
import { ModuleBuilder } from "../wasm/module.ts";
import { type Callee, i32 } from "../wasm/value.ts";
import { defineControl, IMPORTS } from "./control.ts";
import { buildDecodeTable, type Rule } from "./decode-table.ts";
import { DENIES, HANDLER, HandlerMachine, Outcome, writeDenies } from "./handler.ts";

/** V8 compiles a function at its first call, so small functions keep a short run cheap. */
const FUNCTION_SIZE = 2000;
const HANDLERS_PER_FUNCTION = 256;

type Pending = [encoding: Encoding, mask: number, bits: number];

export function generateInterpreter(): Uint8Array<ArrayBuffer> {
  const module = new ModuleBuilder(IMPORTS);
  const functions: Callee[] = [];
  const rules: Rule[] = [];
  const addFunction = (write: (code: Code) => void): void => {
    const callee = { ...HANDLER, name: `handlers${functions.length}` };
    module.define(callee, write);
    functions.push(callee);
  };
  addFunction((code) => code.return(i32(Outcome.undefined)));
  const pending = ENCODINGS.map((encoding): Pending => [encoding, encoding.mask, encoding.bits]).reverse();
  while (pending.length > 0) addFunction((code) => writeHandlers(code, pending, functions.length, rules));

  module.table("handlers", functions);
  module.data(TABLES.decode, new Uint8Array(buildDecodeTable(rules).buffer));
  module.data(TABLES.aes, aesTables());
  module.data(TABLES.crc, crcTables());
  module.define(EXACT, writeExact);
  module.define(READ_FLAGS, writeReadFlags);
  module.define(DENIES, writeDenies);
  defineControl(module);
  return module.finish();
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
      leaf: machine.isUndefined ? 0 : (slot << 8) | handlers.length,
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
