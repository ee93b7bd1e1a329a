import {
  type Address,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  hostFunction,
  hostSymbol,
  int,
  none,
  ptr,
  sizeT,
  uint64,
} from "@premain/phase/guest";
import { addReference, BlockFlag, blockRuntime, dropReference } from "./blocks.ts";
import { systemClasses } from "./system-objects.ts";

/** What a compiler's copy and dispose helpers say of a captured value. Any other kind is only assigned. */
const Captured = { object: 3, block: 7, variable: 8, weakVariable: 24 } as const;

/** The fields of a `__block` variable's box. */
const FORWARDING = 8;
const FLAGS = 16;
const SIZE = 20;
const KEEP = 24;
const DESTROY = 32;
const LAYOUT = 40;
const EXTENDED_LAYOUT = 1;

/** Moves a `__block` variable to the heap, or counts another reference to it there. */
function* copyVariable(guest: Guest, box: Address): GuestTask<Address> {
  const { heap, memory } = guest;
  const forwarded = memory.pointer(box + FORWARDING);
  const flags = memory.u32(forwarded + FLAGS);
  if (flags & BlockFlag.references) {
    addReference(guest, forwarded + FLAGS);
    return forwarded;
  }
  const size = memory.u32(box + SIZE);
  const copy = heap.allocate(size);
  const hasHelpers = (flags & BlockFlag.hasHelpers) !== 0;
  memory.copy(copy, box, hasHelpers ? LAYOUT + (flags >>> 28 === EXTENDED_LAYOUT ? 8 : 0) : size);
  // One reference is the caller's, and one the stack's.
  memory.setU32(copy + FLAGS, flags | BlockFlag.onHeap | 4);
  memory.setPointer(copy + FORWARDING, copy);
  memory.setPointer(box + FORWARDING, copy);
  if (hasHelpers) yield* guest.call(memory.pointer(box + KEEP), [ptr, ptr], none, copy, box);
  return copy;
}

function* releaseVariable(guest: Guest, box: Address): GuestTask {
  const { heap, memory } = guest;
  const forwarded = memory.pointer(box + FORWARDING);
  if (!dropReference(guest, forwarded + FLAGS)) return;
  if (memory.u32(forwarded + FLAGS) & BlockFlag.hasHelpers)
    yield* guest.call(memory.pointer(forwarded + DESTROY), [ptr], none, forwarded);
  heap.free(forwarded);
}

function* assign(guest: Guest, field: Address, value: bigint, kind: number): GuestTask {
  const { memory } = guest;
  memory.setU64(field, value);
  const source = memory.pointer(field);
  if (kind === Captured.object) yield* systemClasses(guest).hooks?.retain(source) ?? [];
  else if (kind === Captured.block) memory.setPointer(field, yield* blockRuntime(guest).copy(source));
  else if (kind === Captured.variable || kind === Captured.weakVariable)
    memory.setPointer(field, yield* copyVariable(guest, source));
}

function dispose(guest: Guest, value: Address, kind: number): GuestTask | undefined {
  if (kind === Captured.object) return systemClasses(guest).hooks?.release(value);
  if (kind === Captured.block) return blockRuntime(guest).release(value);
  if (kind === Captured.variable || kind === Captured.weakVariable) return releaseVariable(guest, value);
  return undefined;
}

/** `<Block.h>`, and the calls of `<Block_private.h>` that apps use. */
export const blockHeader: Exports = {
  _NSConcreteStackBlock: hostSymbol((guest) => systemClasses(guest).addressOf("__NSStackBlock__")),
  _NSConcreteMallocBlock: hostSymbol((guest) => systemClasses(guest).addressOf("__NSMallocBlock__")),
  _NSConcreteGlobalBlock: hostSymbol((guest) => systemClasses(guest).addressOf("__NSGlobalBlock__")),
  _Block_copy: hostFunction([ptr], ptr, (guest, block) => blockRuntime(guest).copy(block)),
  _Block_release: hostFunction([ptr], none, (guest, block) => blockRuntime(guest).release(block)),
  _Block_object_assign: hostFunction([ptr, uint64, int], none, assign),
  _Block_object_dispose: hostFunction([ptr, int], none, dispose),
  Block_size: hostFunction([ptr], sizeT, (guest, block) => blockRuntime(guest).size(block)),
  _Block_signature: hostFunction([ptr], ptr, (guest, block) => blockRuntime(guest).signatureAddress(block)),
  _Block_has_signature: hostFunction(
    [ptr],
    bool,
    (guest, block) => blockRuntime(guest).signatureAddress(block) !== 0,
  ),
  _Block_isDeallocating: hostFunction([ptr], bool, (guest, block) =>
    blockRuntime(guest).isDeallocating(block),
  ),
  _Block_tryRetain: hostFunction([ptr], bool, (guest, block) => {
    const runtime = blockRuntime(guest);
    return !runtime.isDeallocating(block) && runtime.retain(block) !== 0;
  }),
};
