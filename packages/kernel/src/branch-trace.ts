import { CallRecords, type Cpu } from "@premain/arm64";
import { type Address, BranchKind, type BranchSink, ptr } from "@premain/phase/guest";
import { type CpuRegisters, LINK_REGISTER } from "./registers.ts";

/** Hands the CPU's branches to a sink, with those that happen while the CPU is stopped. */
export class BranchTrace {
  readonly #cpu: Cpu;
  readonly #sink: BranchSink;

  constructor(cpu: Cpu, sink: BranchSink) {
    this.#cpu = cpu;
    this.#sink = sink;
    cpu.traceCalls((records) => sink.branches(records));
  }

  flush(): void {
    this.#cpu.flushCalls();
  }

  switchTo(thread: number): void {
    this.flush();
    this.#sink.switched(thread);
  }

  /** Host code hands over to the guest outside a run of the CPU, which therefore has no record of it. */
  leaveHost(host: Address, registers: CpuRegisters): void {
    this.flush();
    const { pc, sp } = registers;
    const kind = pc === registers.x(LINK_REGISTER, ptr) ? BranchKind.return : BranchKind.call;
    this.#sink.branches(CallRecords.of(this.#cpu.instructions, kind, host, pc, sp));
  }
}
