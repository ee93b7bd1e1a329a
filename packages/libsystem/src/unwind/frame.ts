import { type Address, type GuestMemory, type Registers, uint64 } from "@premain/phase/guest";

/** DWARF's numbers for registers. */
export const FP = 29;
export const LR = 30;
export const SP = 31;
export const D0 = 64;
export const REGISTER_COUNT = 96;

export const FRAME_RECORD_SIZE = 16;

const SAVED = [19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR];
const SAVED_FLOATS = [8, 9, 10, 11, 12, 13, 14, 15];
/** Leaves out a pointer's signature and tag. */
const ADDRESS_MASK = (1n << 47n) - 1n;

/** What the unwind tables say of a function. */
export interface Procedure {
  readonly start: Address;
  readonly personality: Address;
  /** The language-specific data area. */
  readonly lsda: Address;
  /** Turns a frame of this function into its caller's. */
  step(frame: Frame, memory: GuestMemory): void;
}

/** The registers as one function on the stack will have them when control returns to it. */
export class Frame {
  readonly registers = new BigUint64Array(REGISTER_COUNT);
  pc: Address;

  /** The frame of whoever called the running host function. */
  constructor(live: Registers) {
    for (const index of SAVED) this.registers[index] = live.x(index, uint64);
    for (const index of SAVED_FLOATS) this.registers[D0 + index] = live.v(index, uint64);
    this.sp = live.sp;
    this.pc = this.address(LR);
  }

  get sp(): Address {
    return this.address(SP);
  }

  set sp(value: Address) {
    this.registers[SP] = BigInt(value);
  }

  address(register: number): Address {
    return Number(this.registers[register] & ADDRESS_MASK);
  }

  /** Steps to the caller through the record that `x29` points to, which lies just below the caller's stack. */
  popFrameRecord(memory: GuestMemory): void {
    const record = this.address(FP);
    this.registers[FP] = memory.u64(record);
    this.registers[LR] = memory.u64(record + 8);
    this.sp = record + FRAME_RECORD_SIZE;
    this.pc = this.address(LR);
  }

  /** A landing pad also takes the exception and its selector in `x0` and `x1`. */
  install(live: Registers): void {
    for (const index of [0, 1, ...SAVED]) live.setX(index, uint64, this.registers[index]);
    for (const index of SAVED_FLOATS) live.setV(index, uint64, this.registers[D0 + index]);
    live.sp = this.sp;
  }
}
