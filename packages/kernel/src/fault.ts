import { type Address, ProcessEnd, Signal } from "@premain/phase/guest";

export type Access = "read" | "write" | "execute";

export function hex(value: number): string {
  return `0x${BigInt.asUintN(64, BigInt(Number.isFinite(value) ? Math.trunc(value) : 0)).toString(16)}`;
}

/** `region` names what is mapped there, if anything is. Darwin sends `SIGBUS` for some; here all are `SIGSEGV`. */
export function badAccess(access: Access, address: Address, region: string | undefined): ProcessEnd {
  const message =
    region === undefined
      ? `EXC_BAD_ACCESS: KERN_INVALID_ADDRESS at ${hex(address)} (${access})`
      : `EXC_BAD_ACCESS: KERN_PROTECTION_FAILURE at ${hex(address)} (${access} in ${region})`;
  return new ProcessEnd({ outcome: "faulted", signal: Signal.SIGSEGV, message });
}

export function limitReached(message: string): ProcessEnd {
  return new ProcessEnd({ outcome: "limit", message });
}
