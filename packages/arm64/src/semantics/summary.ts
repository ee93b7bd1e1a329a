import { at, type Place } from "../wasm/memory.ts";
import { i32, i64, type Type, Value } from "../wasm/value.ts";
import { findEncoding } from "./encodings.ts";
import { type Flags, storedFlags } from "./flags.ts";
import type { BranchKind, Encoding, Machine } from "./machine.ts";

export function wordField(word: number, high: number, low: number): number {
  return (word << (31 - high)) >>> (31 - high + low);
}

/** What an instruction word does, learnt by running its semantics without generating anything. */
export class Summary implements Machine {
  readonly word: number;
  readonly encoding: Encoding | undefined;
  isUndefined = false;
  /** Whether translated code must leave it to the interpreter. */
  isInterpreted = false;
  /** Bit masks of registers. Bit 31 of the general ones is the stack pointer. */
  readsX = 0;
  writesX = 0;
  readsV = 0;
  writesV = 0;
  /** The type as which it reads vector registers. */
  vectorType: Type = "v128";
  readsFlags = false;
  setsFlags = false;
  branchKind: BranchKind | undefined;
  isConditional = false;
  /** To the target of a direct branch. */
  distance: number | undefined;

  constructor(word: number) {
    this.word = word;
    this.encoding = findEncoding(word);
    if (this.encoding) this.encoding.execute(this);
    else this.undefined();
  }

  field(high: number, low: number = high): Value {
    return i32(wordField(this.word, high, low));
  }
  choice(high: number, low: number = high): number {
    return wordField(this.word, high, low);
  }
  pc(): Value {
    return i64(0);
  }

  x(register: Value, type: Type = "i64"): Value {
    return register.constant === 31 ? new Value(type, []) : this.xOrSp(register, type);
  }

  xOrSp(register: Value, type: Type = "i64"): Value {
    this.readsX |= 1 << Number(register.constant);
    return new Value(type, []);
  }

  setX(register: Value): void {
    if (register.constant !== 31) this.setXOrSp(register);
  }
  setXOrSp(register: Value): void {
    this.writesX |= 1 << Number(register.constant);
  }

  v(register: Value, type: Type = "v128"): Value {
    this.readsV |= 1 << Number(register.constant);
    this.vectorType = type;
    return new Value(type, []);
  }

  setV(register: Value): void {
    this.writesV |= 1 << Number(register.constant);
  }

  flags(): Flags {
    this.readsFlags = true;
    return storedFlags();
  }

  setFlags(): void {
    this.setsFlags = true;
  }
  access(): Place {
    return at(0);
  }
  pin(value: Value): Value {
    return value;
  }
  store(): void {}

  branch(kind: BranchKind, target: Value, condition?: Value): void {
    this.branchKind = kind;
    this.isConditional = condition !== undefined;
    if (target.constant !== undefined) this.distance = Number(target.constant);
  }

  stop(): void {
    this.interpretOnly();
  }
  callHost(): void {
    this.interpretOnly();
  }

  undefined(): void {
    this.isUndefined = true;
    this.interpretOnly();
  }

  undefinedIf(condition: Value): void {
    if (condition.constant) this.undefined();
  }
  interpretOnly(): void {
    this.isInterpreted = true;
  }
  floatResult(fast: Value): Value {
    return fast;
  }
}
