// Compiled code reaches the witnesses of the system's protocols through dispatch thunks, and reads only a table's
// base protocols itself. So the system's own conformances need no more than that.
import { type Address, type Guest, guestState } from "@premain/phase/guest";
import { writeWords } from "../abi/convention.ts";

const BASES: Readonly<Record<string, readonly string[]>> = {
  "Swift.Equatable": [],
  "Swift.Hashable": ["Swift.Equatable"],
  "Swift.Comparable": ["Swift.Equatable"],
};

const tables = guestState(() => new Map<string, Address>());

/** A table of any other protocol can be passed along, and stops the launch by name if it is read. */
export function systemWitnessTable(guest: Guest, protocol: string): Address {
  let table = tables(guest).get(protocol);
  if (table !== undefined) return table;
  if (Object.hasOwn(BASES, protocol)) {
    table = guest.heap.allocate(8 + 8 * BASES[protocol].length);
    writeWords(
      guest,
      table + 8,
      BASES[protocol].map((base) => systemWitnessTable(guest, base)),
    );
  } else table = guest.addUnmodelled(`a system type's conformance to ${protocol}`);
  tables(guest).set(protocol, table);
  return table;
}

const PROTOCOL_LETTERS: Readonly<Record<string, string>> = { H: "Hashable", Q: "Equatable", L: "Comparable" };

/** The table for a conformance's symbol, if it is to one of the protocols above. */
export function systemWitnessTableFor(guest: Guest, symbol: string): Address | undefined {
  const letter = /S([HQL])(s|A[A-Z]|10ObjectiveC|10Foundation)(\w+rl)?(WP|Mc)$/.exec(symbol)?.[1];
  return letter === undefined ? undefined : systemWitnessTable(guest, `Swift.${PROTOCOL_LETTERS[letter]}`);
}
