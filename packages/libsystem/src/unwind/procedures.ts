import { type Address, type Guest, guestState, type LoadedImage, loader } from "@premain/phase/guest";
import { findCompact } from "./compact.ts";
import { findDwarf } from "./dwarf.ts";
import type { Procedure } from "./frame.ts";

const found = guestState(() => new WeakMap<LoadedImage, Map<Address, Procedure | undefined>>());

/** Searches `__eh_frame` from an offset. */
export function searchDwarf(
  guest: Guest,
  image: LoadedImage,
  pc: Address,
  from = 0,
): ReturnType<typeof findDwarf> {
  const section = loader(guest).section(image, "__eh_frame");
  return section && findDwarf(guest.memory, section.address + from, section.address + section.size, pc);
}

function search(guest: Guest, image: LoadedImage, pc: Address): Procedure | undefined {
  const table = loader(guest).section(image, "__unwind_info");
  const compact = table && findCompact(guest.memory, image.address, table.address, pc);
  return typeof compact === "object" ? compact : searchDwarf(guest, image, pc, compact);
}

/** The unwind information for the function that holds an instruction. */
export function procedureAt(guest: Guest, pc: Address): Procedure | undefined {
  const image = loader(guest).imageAt(pc);
  if (image === undefined) return undefined;
  const known = found(guest).get(image) ?? new Map<Address, Procedure | undefined>();
  found(guest).set(image, known);
  if (!known.has(pc)) known.set(pc, search(guest, image, pc));
  return known.get(pc);
}

/** The procedure that a return address leads back into. Host code that called the guest has a plain frame. */
export function procedureReturnedTo(guest: Guest, pc: Address): Procedure | undefined {
  if (pc === guest.hostReturnAddress || guest.hostSymbolAt(pc) !== undefined)
    return { start: pc, personality: 0, lsda: 0, step: (frame, memory) => frame.popFrameRecord(memory) };
  // A call that never returns may be a function's last instruction.
  return procedureAt(guest, pc - 1);
}
