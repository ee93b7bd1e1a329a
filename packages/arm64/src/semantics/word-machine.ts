import { WINDOW_BASE } from "../layout.ts";
import { at, type Place } from "../wasm/memory.ts";
import { i32, i64, type Type, Value } from "../wasm/value.ts";
import { type Flags, storedFlags } from "./flags.ts";
import type { BranchKind, Machine } from "./machine.ts";

/** Runs the semantics of a known word without generating anything, to learn what kind of instruction it is. */
export class WordMachine implements Machine {
  isUndefined = false;
  readonly #word: number;
  readonly #offset: number;

  constructor(word: number, offset: number) {
    this.#word = word;
    this.#offset = offset;
  }

  field(high: number, low: number = high): Value {
    return i32(this.choice(high, low));
  }
  choice(high: number, low: number = high): number {
    return (this.#word << (31 - high)) >>> (31 - high + low);
  }
  pc(): Value {
    return i64(WINDOW_BASE + this.#offset);
  }
  x(_register: Value, type: Type = "i64"): Value {
    return new Value(type, []);
  }
  xOrSp(register: Value, type?: Type): Value {
    return this.x(register, type);
  }
  v(_register: Value, type: Type = "v128"): Value {
    return new Value(type, []);
  }
  setX(): void {}
  setXOrSp(): void {}
  setV(): void {}
  flags(): Flags {
    return storedFlags();
  }
  setFlags(): void {}
  access(): Place {
    return at(0);
  }
  pin(value: Value): Value {
    return value;
  }
  store(): void {}
  branch(_kind: BranchKind): void {}
  stop(): void {}
  callHost(): void {}
  undefined(): void {
    this.isUndefined = true;
  }
  undefinedIf(condition: Value): void {
    if (condition.constant) this.undefined();
  }
  interpretOnly(): void {}
  floatResult(fast: Value): Value {
    return fast;
  }
}
