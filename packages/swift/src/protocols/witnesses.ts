import { type Address, type CType, type Guest, type GuestTask, ptr, unmodelled } from "@premain/phase/guest";
import { callSwift } from "../abi/convention.ts";
import type { Type } from "../abi/layout.ts";
import type { TypedValue } from "../metadata/existentials.ts";
import { programConformance } from "./conformances.ts";
import { systemProtocol } from "./protocols.ts";
import { programWitness } from "./witness-tables.ts";

/** A witness takes the type and the table after its own arguments. */
export interface FoundWitness {
  readonly address: Address;
  readonly table: Address;
}

/** The program's code for a requirement of one of the system's protocols, if it makes the type conform. */
export function* findWitness(
  guest: Guest,
  type: Type,
  protocol: string,
  requirement: string,
): GuestTask<FoundWitness | undefined> {
  const table = yield* programConformance(guest, type, systemProtocol(protocol));
  if (table === 0) return undefined;
  return {
    table,
    address: programWitness(guest, table, requirement) ?? unmodelled(`the default for ${requirement}`),
  };
}

/** Calls a witness that takes no arguments, such as a getter. */
export function* askWitness<R>(
  guest: Guest,
  { type, value }: TypedValue,
  protocol: string,
  requirement: string,
  returns: CType<R>,
): GuestTask<R | undefined> {
  const witness = yield* findWitness(guest, type, protocol, requirement);
  return (
    witness &&
    (yield* callSwift(guest, witness.address, { self: value }, [ptr, ptr], returns, type, witness.table))
  );
}
