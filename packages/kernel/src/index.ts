export { Kernel, type KernelOptions } from "./kernel.ts";
export type { Termination, ThreadState } from "./run-loop.ts";
