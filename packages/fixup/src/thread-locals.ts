import type { ImageFixups } from "@premain/phase";
import {
  type Address,
  abort,
  type Guest,
  type GuestThread,
  guestState,
  hostFunction,
  limitReached,
  ptr,
} from "@premain/phase/guest";

/** A descriptor is three words: the function to call, the image's key and the variable's offset. */
const DESCRIPTOR_SIZE = 24;
/** The thread-specific slot that points to a thread's table of blocks, which keys index. Darwin leaves it unused. */
const TABLE_SLOT = 255;
const MAX_KEYS = 1024;

interface Template {
  readonly address: Address;
  readonly size: number;
  readonly alignment: number;
}

/** `tlv_get_addr`. Its callers expect it to change only x0, x16 and x17. */
function lookupCode(slowPath: Address): number[] {
  return [
    0xd53bd071, // mrs x17, tpidrro_el0
    0xf9400231 + (TABLE_SLOT << 10), // ldr x17, [x17, #TABLE_SLOT * 8]
    0xb4000111, // cbz x17, slow
    0xf9400410, // ldr x16, [x0, #8]
    0xf8707a31, // ldr x17, [x17, x16, lsl #3]
    0xb40000b1, // cbz x17, slow
    0xf9400810, // ldr x16, [x0, #16]
    0x8b100220, // add x0, x17, x16
    0xd65f03c0, // ret
    0xd503201f, // nop
    0x58000050, // slow: ldr x16, target
    0xd61f0200, // br x16
    slowPath % 2 ** 32, // target:
    Math.floor(slowPath / 2 ** 32),
  ];
}

/** Gives each thread its own copy of an image's thread-local variables, at the thread's first access. */
class ThreadLocals {
  readonly lookup: Address;
  readonly #guest: Guest;
  readonly #templates: Template[] = [];
  readonly #blocks = new Map<GuestThread, Address[]>();

  constructor(guest: Guest) {
    this.#guest = guest;
    const allocate = hostFunction([ptr], ptr, (_, descriptor) => this.#allocate(descriptor));
    this.lookup = guest.addCode(
      "tlv_get_addr",
      lookupCode(guest.addFunction("tlv_allocate_and_initialize_for_key", allocate)),
    );
  }

  addImage(base: Address, { descriptors, template }: NonNullable<ImageFixups["threadLocals"]>): void {
    if (this.#templates.length === MAX_KEYS) {
      limitReached(`more than ${MAX_KEYS} images have thread-local variables`);
    }
    const key = this.#templates.push({ ...template, address: base + template.offset }) - 1;
    for (const { offset, size } of descriptors) {
      for (let at = 0; at + DESCRIPTOR_SIZE <= size; at += DESCRIPTOR_SIZE) {
        this.#guest.memory.setPointer(base + offset + at + 8, key);
      }
    }
  }

  #allocate(descriptor: Address): Address {
    const { memory, heap, threads } = this.#guest;
    const key = memory.pointer(descriptor + 8);
    const template = this.#templates[key] ?? abort("dyld: a thread-local variable's descriptor is damaged");
    const block =
      heap.tryAllocate(template.size, template.alignment) ||
      abort("dyld: out of memory for thread-local variables");
    memory.copy(block, template.address, template.size);
    const blocks = this.#blocks.get(threads.current) ?? this.#addThread(threads.current);
    blocks.push(block);
    memory.setPointer(blocks[0] + key * 8, block);
    return block + memory.pointer(descriptor + 16);
  }

  /** The list starts with the thread's table. */
  #addThread(thread: GuestThread): Address[] {
    const { memory, heap } = this.#guest;
    // Destructors use the variables until their thread's very end, so the blocks are freed after it.
    for (const [other, blocks] of this.#blocks) {
      if (!other.finished) continue;
      for (const block of blocks) heap.free(block);
      this.#blocks.delete(other);
    }
    const blocks = [heap.allocate(MAX_KEYS * 8)];
    memory.setPointer(thread.slots + TABLE_SLOT * 8, blocks[0]);
    this.#blocks.set(thread, blocks);
    return blocks;
  }
}

export const threadLocals: (guest: Guest) => ThreadLocals = guestState((guest) => new ThreadLocals(guest));
