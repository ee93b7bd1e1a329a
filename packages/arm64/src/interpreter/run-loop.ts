import { EXECUTE, PAGE_SIZE, REGISTERS, STATE, StopCode, WINDOW_BASE } from "../layout.ts";
import type { Code } from "../wasm/code.ts";
import { at, load } from "../wasm/memory.ts";
import { type Callee, call, i32, type Value } from "../wasm/value.ts";
import { writeDecode } from "./decode-table.ts";
import { HANDLER, Outcome, outsideWindow, permissionsAt } from "./handler.ts";

export const HOST: Callee = { name: "hostCall", parameters: ["i32"], result: "i32" };
export const RUN: Callee = { name: "run", parameters: [] };

export function writeRun(code: Code): void {
  const [offset, word, entry, outcome] = [0, 0, 0, 0].map(() => code.variable("i32"));
  const pc = code.variable("i64");
  const fuel = code.variable("i32", load("i32", at(STATE.fuel)));
  const savePc = (): void => code.store(at(REGISTERS.pc), offset.to("i64").or(WINDOW_BASE));
  const stop = (reason: number, detail?: Value): void => {
    code.store(at(STATE.stop), i32(reason));
    if (detail) code.store(at(STATE.stopDetail), detail.to("i64"));
    code.return();
  };
  code.loop((branched) => {
    code.store(at(STATE.fuel), fuel);
    code.when(fuel.isZero(), () => stop(StopCode.budget));
    code.set(pc, load("i64", at(REGISTERS.pc)));
    code.set(offset, pc.to("i32"));
    const denied = outsideWindow(pc).or(offset.and(3)).or(permissionsAt(offset).and(EXECUTE).isZero());
    code.when(denied, () => stop(StopCode.executeFault, pc));
    code.loop((next) => {
      code.store(at(STATE.fuel), fuel);
      code.set(word, load("i32", at(0, offset)));
      writeDecode(code, word, entry);
      code.set(outcome, code.indirect(0, HANDLER, word, offset, entry.and(255), entry.shr(8)));
      code.when(outcome.isZero(), () => {
        code.set(fuel, fuel.sub(1));
        code.set(offset, offset.add(4));
        code.jump(next, fuel.ne(0).and(offset.and(PAGE_SIZE - 1).ne(0)));
        savePc();
        code.jump(branched);
      });
    });
    code.when(outcome.below(Outcome.stop), () => {
      code.set(fuel, fuel.sub(1));
      code.jump(branched);
    });
    savePc();
    code.when(outcome.eq(Outcome.host), () => {
      code.jump(branched, call(HOST, offset));
      stop(StopCode.host);
    });
    code.when(outcome.eq(Outcome.undefined), () => stop(StopCode.undefined, word));
    code.return();
  });
}
