import { execFileSync } from "node:child_process";
import { Cpu, PAGE_SIZE, READ, REGISTERS, WINDOW_BASE, WRITE } from "../../src/index.ts";

const IMAGE_BASE = WINDOW_BASE + 0x400_0000;
const STACK_TOP = 0x300_0000;
const STACK_SIZE = 0x100_0000;
const SYS_WRITE = 64n;

/** Builds a freestanding Linux program that lies inside the window, so that QEMU and the Cpu can run the same file. */
export function buildForLinux(source: string, output: string, flags: readonly string[] = []): void {
  const target = ["--target=aarch64-linux-gnu", "-march=armv8.4-a+fp16+crypto", "-nostdlib", "-static"];
  execFileSync("clang-19", [
    ...target,
    "-fuse-ld=lld",
    `-Wl,--image-base=${IMAGE_BASE}`,
    ...flags,
    source,
    "-o",
    output,
  ]);
}

export function loadElf(elf: Buffer): Cpu {
  const cpu = new Cpu({ hostCall: () => false });
  for (let index = 0; index < elf.readUInt16LE(56); index++) {
    const header = elf.subarray(Number(elf.readBigUInt64LE(32)) + 56 * index);
    if (header.readUInt32LE(0) !== 1) continue;
    const [start, address, , fileSize, size] = [8, 16, 24, 32, 40].map((field) =>
      Number(header.readBigUInt64LE(field)),
    );
    const flags = header.readUInt32LE(4);
    elf.copy(new Uint8Array(cpu.buffer, address - WINDOW_BASE, size), 0, start, start + fileSize);
    cpu.setPermissions(address - WINDOW_BASE, size, (flags >> 2) | (flags & 2) | ((flags & 1) << 2));
  }
  cpu.setPermissions(STACK_TOP - STACK_SIZE, STACK_SIZE, READ | WRITE);
  const registers = new DataView(cpu.buffer);
  registers.setBigUint64(REGISTERS.pc, elf.readBigUInt64LE(24), true);
  registers.setBigUint64(REGISTERS.sp, BigInt(WINDOW_BASE + STACK_TOP - PAGE_SIZE), true);
  return cpu;
}

/** Runs a program whose only system calls are `write` and `exit`, and returns what it wrote. */
export function runToExit(cpu: Cpu, budget: number = 2 ** 30): Buffer {
  const x = new BigUint64Array(cpu.buffer, REGISTERS.x, 31);
  const pc = new BigUint64Array(cpu.buffer, REGISTERS.pc, 1);
  const output: Buffer[] = [];
  for (;;) {
    const stop = cpu.run(budget);
    if (stop.reason === "budget") continue;
    if (stop.reason !== "supervisor-call")
      throw new Error(`${JSON.stringify(stop)} at 0x${pc[0].toString(16)}`);
    if (x[8] !== SYS_WRITE) return Buffer.concat(output);
    output.push(Buffer.from(new Uint8Array(cpu.buffer, Number(x[1]) - WINDOW_BASE, Number(x[2]))));
    x[0] = x[2];
    pc[0] += 4n;
  }
}
