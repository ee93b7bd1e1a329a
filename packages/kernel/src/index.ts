export { FEATURES as CPU_FEATURES } from "@premain/arm64";
export { Kernel, type KernelOptions } from "./kernel.ts";
export type { Termination, ThreadState } from "./run-loop.ts";
