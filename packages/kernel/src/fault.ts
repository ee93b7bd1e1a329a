import { type Address, ProcessEnd, Signal } from "@premain/phase/guest";

export type Access = "read" | "write" | "execute";

export function hex(value: number): string {
  return `0x${BigInt.asUintN(64, BigInt(Number.isFinite(value) ? Math.trunc(value) : 0)).toString(16)}`;
}

/** Darwin's two kinds of `EXC_BAD_ACCESS`. `region` names what is mapped there, if anything is. */
export function badAccess(access: Access, address: Address, region: string | undefined): ProcessEnd {
  const message =
    region === undefined
      ? `EXC_BAD_ACCESS (SIGSEGV): KERN_INVALID_ADDRESS at ${hex(address)} (${access})`
      : `EXC_BAD_ACCESS (SIGBUS): KERN_PROTECTION_FAILURE at ${hex(address)} (${access} in ${region})`;
  return new ProcessEnd({
    outcome: "faulted",
    signal: region === undefined ? Signal.SIGSEGV : Signal.SIGBUS,
    message,
  });
}

export function limitReached(message: string): ProcessEnd {
  return new ProcessEnd({ outcome: "limit", message });
}
