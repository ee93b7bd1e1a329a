import { lazyBindAt, MalformedImage } from "@premain/macho-parser";
import type { Interposition, PlannedImage } from "@premain/phase";
import {
  type Address,
  abort,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  loader,
  none,
} from "@premain/phase/guest";
import { symbolNotFound } from "./findings.ts";
import { interposed } from "./interposing.ts";
import { addressOf, fileOf, liveResolver } from "./live.ts";
import { nameOf } from "./resolver.ts";

export interface LazyBinder {
  readonly address: Address;
  interposing: readonly Interposition[];
  images: readonly PlannedImage[];
  /** The target is a library, in an empty program. */
  emptyHost: boolean;
  /** dyld2 words a failure in its own way. */
  pipeline: "dyld2" | "dyld3";
}

/** `dyld_stub_binder`, which a stub helper jumps to with the caller's arguments still in their registers. */
export const lazyBinder: (guest: Guest) => LazyBinder = guestState((guest) => ({
  address: guest.addFunction("dyld_stub_binder", hostFunction([], none, bindLazily)),
  interposing: [],
  images: [],
  emptyHost: false,
  pipeline: "dyld3",
}));

/** dyld halts at a table that it cannot read. */
function orHalt<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof MalformedImage)) throw error;
    abort(`dyld: lazy symbol binding failed: ${error.message}`);
  }
}

function* bindLazily(guest: Guest): GuestTask {
  const { memory, registers } = guest;
  // The helper has pushed the bind's offset in the lazy stream, and an address inside its own image.
  const streamOffset = memory.u32(registers.sp);
  const client = loader(guest).imageAt(memory.pointer(registers.sp + 8));
  const file = client && fileOf(guest, client);
  if (!client || !file) abort("dyld: fast lazy binding from unknown image");
  registers.sp += 16;

  const { offset, name, ordinal, addend } = orHalt(() => lazyBindAt(file, streamOffset));
  const { interposing, images, emptyHost, pipeline } = lazyBinder(guest);
  const found = orHalt(() => liveResolver(guest, { emptyHost }).resolve(client.index, ordinal, nameOf(name)));
  if (!found) {
    const finding = symbolNotFound(images, { client: client.index, ordinal, name, lazy: false });
    const failure = pipeline === "dyld2" ? "lazy symbol binding failed" : "missing lazy symbol called";
    abort(`dyld: ${failure}: ${finding.message}`, finding);
  }
  const target = addressOf(guest, interposed(interposing, found, client.index)) + addend;
  memory.setPointer(client.address + offset, target);
  guest.emit({ type: "lazy-bind", image: client.index, library: found.image, symbol: name });
  yield* guest.jump(target);
}
