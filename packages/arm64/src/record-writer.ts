import { RECORD_CAPACITY, RECORD_SIZE } from "./call-records.ts";
import { REGISTERS, STATE, TABLES } from "./layout.ts";
import { FLUSH } from "./linkage.ts";
import { instructionCount } from "./semantics/system.ts";
import type { Code } from "./wasm/code.ts";
import { at, load } from "./wasm/memory.ts";
import { call, type Value } from "./wasm/value.ts";

/** Appends one of `CallRecords`, and hands them over if that fills the table. The fuel and sp must be in memory. */
export function writeRecord(code: Code, kind: Value, source: Value, target: Value): void {
  const record = code.pin(load("i32", at(STATE.nextRecord)));
  code.store(at(0, record), instructionCount());
  for (const [index, word] of [kind, source, target, load("i32", at(REGISTERS.sp))].entries())
    code.store(at(8 + 4 * index, record), word);
  code.store(at(STATE.nextRecord), record.add(RECORD_SIZE));
  code.when(record.eq(TABLES.callRecords + RECORD_SIZE * (RECORD_CAPACITY - 1)), () =>
    code.push(call(FLUSH)),
  );
}
