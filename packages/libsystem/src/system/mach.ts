import {
  type Address,
  assume,
  type CType,
  type Exports,
  type Guest,
  hostFunction,
  hostVariable,
  int,
  named,
  ptr,
  sizeT,
  uint,
  unmodelled,
} from "@premain/phase/guest";
import { constantText } from "../text.ts";
import { giving } from "../threads/waiting.ts";
import { machTimespec, toTimespec } from "../time/units.ts";
import { DEVICE } from "./device.ts";
import { Kern } from "./kern-return.ts";

const KERN_MESSAGES = [
  "successful",
  "invalid address",
  "protection failure",
  "no space available",
  "invalid argument",
  "failure",
];
const Port = { task: 0x203, host: 0x303, systemClock: 0x403, calendarClock: 0x503 } as const;
const { pageSize } = DEVICE;

/** Mach structures are counted in words, and a 64-bit member is aligned only to a word. */
export function reply(
  { memory }: Guest,
  words: readonly number[],
  buffer: Address,
  countAt: Address,
): number {
  if (memory.u32(countAt) < words.length) return Kern.invalidArgument;
  for (const [index, word] of words.entries()) memory.setU32(buffer + 4 * index, word);
  memory.setU32(countAt, words.length);
  return Kern.success;
}

export const wide = (value: number): number[] => [value % 2 ** 32, Math.floor(value / 2 ** 32)];
export const zeros = (count: number): number[] => Array(count).fill(0);

function stores<T>(
  type: CType<T>,
  value: (guest: Guest, argument: number) => T,
  ...leading: CType<number>[]
): Exports[string] {
  return hostFunction([...leading, ptr], int, (guest, ...args) => {
    guest.memory.store(type, args[leading.length], value(guest, args[leading.length - 1]));
    return Kern.success;
  });
}

/** The calls of `<mach/mach.h>` that language runtimes make about their own task. There are no messages. */
export const machHeader = (): Exports => ({
  mach_task_self_: hostVariable(uint, () => Port.task),
  ...named(
    "mach_task_self task_self_trap",
    hostFunction([], uint, () => Port.task),
  ),
  mach_host_self: hostFunction([], uint, () => Port.host),
  // Port names here are constants, with no rights to count.
  ...named(
    "mach_port_deallocate mach_port_mod_refs",
    hostFunction([], int, () => Kern.success),
  ),
  mach_error_string: hostFunction([int], ptr, (guest, error) =>
    constantText(
      guest,
      error in KERN_MESSAGES
        ? `(os/kern) ${KERN_MESSAGES[error]}`
        : unmodelled(`mach_error_string(${error})`),
    ),
  ),

  ...named(
    "vm_page_size vm_kernel_page_size",
    hostVariable(sizeT, () => pageSize),
  ),
  ...named(
    "vm_page_mask vm_kernel_page_mask",
    hostVariable(sizeT, () => pageSize - 1),
  ),
  ...named(
    "vm_page_shift vm_kernel_page_shift",
    hostVariable(int, () => Math.log2(pageSize)),
  ),
  host_page_size: stores(sizeT, () => pageSize, uint),

  ...named(
    "task_set_exception_ports task_swap_exception_ports task_get_exception_ports thread_set_exception_ports",
    hostFunction([], int, (guest) => {
      assume(guest, "Mach exception ports cannot be used: a fault ends the launch with premain's own report");
      return Kern.failure;
    }),
  ),

  host_get_clock_service: stores(
    uint,
    (_guest, id) => (id === 0 ? Port.systemClock : Port.calendarClock),
    uint,
    int,
  ),
  clock_get_time: stores(
    machTimespec,
    ({ clock }, port) => toTimespec(clock.now(), port === Port.calendarClock ? clock.epoch : 0),
    uint,
  ),

  // Threads take turns in one order, whatever their policies.
  ...named(
    "thread_policy_set task_policy_set",
    hostFunction([], int, () => Kern.success),
  ),
  ...named(
    "thread_switch swtch_pri",
    hostFunction([], int, (guest) => giving(guest.threads.yield(), Kern.success)),
  ),
});
