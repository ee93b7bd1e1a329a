import {
  type Address,
  type Arguments,
  type Blocks,
  type CType,
  type CTypes,
  type Guest,
  type GuestTask,
  guestState,
  type HostFunction,
  hostFunction,
  none,
  ptr,
  unmodelled,
} from "@premain/phase/guest";
import { systemClasses } from "./system-objects.ts";

/** The fields of a block, as Clang's Block ABI lays them out. */
const FLAGS = 8;
const INVOKE = 16;
const DESCRIPTOR = 24;
const HEADER_SIZE = 32;

export const BlockFlag = {
  deallocating: 1,
  /** Counts in twos, and sticks when it is full. */
  references: 0xfffe,
  smallDescriptor: 1 << 22,
  onHeap: 1 << 24,
  hasHelpers: 1 << 25,
  global: 1 << 28,
  hasSignature: 1 << 30,
} as const;

/** Counts a reference in the flags of a heap block or a `__block` variable. */
export function addReference({ memory }: Guest, flagsAt: Address): void {
  const flags = memory.u32(flagsAt);
  if ((flags & BlockFlag.references) !== BlockFlag.references) memory.setU32(flagsAt, flags + 2);
}

/** Says whether that was the last reference. */
export function dropReference({ memory }: Guest, flagsAt: Address): boolean {
  const flags = memory.u32(flagsAt);
  const count = flags & BlockFlag.references;
  if ((flags & BlockFlag.onHeap) === 0 || count === 0 || count === BlockFlag.references) return false;
  const last = count === 2 && (flags & BlockFlag.deallocating) === 0;
  memory.setU32(flagsAt, flags - (last ? 1 : 2));
  return last;
}

interface HostBlock {
  readonly body: HostFunction;
  readonly dispose?: () => GuestTask;
}

class BlockRuntime implements Blocks {
  readonly #guest: Guest;
  readonly #hostBlocks = new Map<Address, HostBlock>();
  /** One entry point serves all host blocks of a signature, since addresses for host functions are finite. */
  readonly #entryPoints: { readonly types: CTypes; readonly address: Address }[] = [];
  #hostDescriptor = 0;

  constructor(guest: Guest) {
    this.#guest = guest;
  }

  flags(block: Address): number {
    return this.#guest.memory.u32(block + FLAGS);
  }

  size(block: Address): number {
    return this.#guest.memory.pointer(this.#descriptor(block) + 8);
  }

  *copy(block: Address): GuestTask<Address> {
    if (block === 0 || this.flags(block) & (BlockFlag.onHeap | BlockFlag.global)) return this.retain(block);
    const { heap, memory } = this.#guest;
    const flags = this.flags(block);
    const size = this.size(block);
    const copy = heap.allocate(size);
    memory.copy(copy, block, size);
    memory.setU32(
      copy + FLAGS,
      (flags & ~(BlockFlag.references | BlockFlag.deallocating)) | BlockFlag.onHeap | 2,
    );
    memory.setPointer(copy, systemClasses(this.#guest).addressOf("__NSMallocBlock__"));
    if (flags & BlockFlag.hasHelpers)
      yield* this.#guest.call(memory.pointer(this.#descriptor(block) + 16), [ptr, ptr], none, copy, block);
    return copy;
  }

  retain(block: Address): Address {
    if (block !== 0 && this.flags(block) & BlockFlag.onHeap) addReference(this.#guest, block + FLAGS);
    return block;
  }

  *release(block: Address): GuestTask {
    const guest = this.#guest;
    if (block === 0 || !dropReference(guest, block + FLAGS)) return;
    if (this.flags(block) & BlockFlag.hasHelpers)
      yield* guest.call(guest.memory.pointer(this.#descriptor(block) + 24), [ptr], none, block);
    const dispose = this.#hostBlocks.get(block)?.dispose;
    this.#hostBlocks.delete(block);
    if (dispose !== undefined) yield* dispose();
    yield* systemClasses(guest).free(block);
  }

  isDeallocating(block: Address): boolean {
    return (this.flags(block) & BlockFlag.deallocating) !== 0;
  }

  invoke<const P extends CTypes, R>(
    block: Address,
    parameters: P,
    returns: CType<R>,
    ...args: Arguments<P>
  ): GuestTask<R> {
    const code = this.#guest.memory.pointer(block + INVOKE);
    return this.#guest.call<CTypes, R>(code, [ptr, ...parameters], returns, block, ...args);
  }

  /** Gives 0 for a block that has no signature. */
  signatureAddress(block: Address): Address {
    const flags = this.flags(block);
    if ((flags & BlockFlag.hasSignature) === 0) return 0;
    return this.#guest.memory.pointer(this.#descriptor(block) + (flags & BlockFlag.hasHelpers ? 32 : 16));
  }

  signature(block: Address): string | undefined {
    const address = this.signatureAddress(block);
    return address === 0 ? undefined : this.#guest.memory.cString(address);
  }

  create(body: HostFunction, dispose?: () => GuestTask): Address {
    const { heap, memory } = this.#guest;
    if (this.#hostDescriptor === 0) {
      this.#hostDescriptor = heap.allocate(16);
      memory.setPointer(this.#hostDescriptor + 8, HEADER_SIZE);
    }
    const block = heap.allocate(HEADER_SIZE);
    memory.setPointer(block, systemClasses(this.#guest).addressOf("__NSMallocBlock__"));
    memory.setU32(block + FLAGS, BlockFlag.onHeap | 2);
    memory.setPointer(block + INVOKE, this.#entryPoint(body));
    memory.setPointer(block + DESCRIPTOR, this.#hostDescriptor);
    this.#hostBlocks.set(block, { body, dispose });
    return block;
  }

  #descriptor(block: Address): Address {
    if (this.flags(block) & BlockFlag.smallDescriptor) unmodelled("a block with a small descriptor");
    return this.#guest.memory.pointer(block + DESCRIPTOR);
  }

  #entryPoint({ parameters, returns }: HostFunction): Address {
    const types = [returns, ...parameters];
    const known = this.#entryPoints.find(
      (entry) =>
        entry.types.length === types.length && entry.types.every((type, index) => type === types[index]),
    );
    if (known !== undefined) return known.address;
    const entry = hostFunction(parameters, returns, (guest, ...args) => {
      const target = this.#hostBlocks.get(args[0] as Address) ?? unmodelled("a call to a freed system block");
      return target.body.body(guest, ...args);
    });
    const address = this.#guest.addFunction("system block", entry);
    this.#entryPoints.push({ types, address });
    return address;
  }
}

export const blockRuntime: (guest: Guest) => BlockRuntime = guestState((guest) => new BlockRuntime(guest));
