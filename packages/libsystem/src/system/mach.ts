import {
  type Address,
  alignUp,
  type CType,
  type Exports,
  type Guest,
  hostFunction,
  hostVariable,
  int,
  Protection,
  ptr,
  sizeT,
  struct,
  uint,
  unmodelled,
} from "@premain/phase/guest";
import { unmapPages } from "../files/mman.ts";
import { assume, named } from "../symbols.ts";
import { constantText } from "../text.ts";
import { processorTime, SECOND, toTimeval } from "../time/clocks.ts";
import { DEVICE } from "./device.ts";
import { residentSize } from "./limits.ts";

const Kern = { success: 0, invalidAddress: 1, noSpace: 3, invalidArgument: 4, failure: 5 } as const;
const KERN_MESSAGES = [
  "successful",
  "invalid address",
  "protection failure",
  "no space available",
  "invalid argument",
  "failure",
];
const Port = { task: 0x203, host: 0x303, systemClock: 0x403, calendarClock: 0x503 } as const;
const VM_FLAGS_ANYWHERE = 1;
const VM_FLAGS_OVERWRITE = 0x4000;
const VM_PROT_ALL = 7;
const { pageSize } = DEVICE;

/** Mach structures are counted in words, and a 64-bit member is aligned only to a word. */
function reply({ memory }: Guest, words: readonly number[], buffer: Address, countAt: Address): number {
  if (memory.u32(countAt) < words.length) return Kern.invalidArgument;
  for (const [index, word] of words.entries()) memory.setU32(buffer + 4 * index, word);
  memory.setU32(countAt, words.length);
  return Kern.success;
}

const wide = (value: number): number[] => [value % 2 ** 32, Math.floor(value / 2 ** 32)];
const zeros = (count: number): number[] => Array(count).fill(0);

function taskInformation(guest: Guest, flavor: number): number[] {
  const { seconds, microseconds } = toTimeval(processorTime(guest));
  const times = [seconds, microseconds, 0, 0];
  const [virtual, resident] = [wide(DEVICE.memory), wide(residentSize(guest))];
  const POLICY_TIMESHARE = 1;
  switch (flavor) {
    case 3: // TASK_THREAD_TIMES_INFO
      return times;
    case 18: // TASK_BASIC_INFO, whose times are those of threads that have ended
      return [0, ...virtual, ...resident, ...zeros(4), POLICY_TIMESHARE];
    case 20: // MACH_TASK_BASIC_INFO
      return [...virtual, ...resident, ...resident, ...zeros(4), POLICY_TIMESHARE, 0];
    case 22: // TASK_VM_INFO, as far as `phys_footprint`
      return [
        ...virtual,
        0,
        pageSize,
        ...resident,
        ...resident,
        ...zeros(4),
        ...resident,
        ...resident,
        ...zeros(20),
        ...resident,
      ];
    default:
      return unmodelled(`task_info with flavor ${flavor}`);
  }
}

/** `HOST_VM_INFO` and `HOST_VM_INFO64` start with the free and the active pages. */
function hostStatistics(guest: Guest, flavor: number): number[] {
  const used = residentSize(guest) / pageSize;
  const words = flavor === 2 ? 15 : flavor === 4 ? 38 : unmodelled(`host_statistics with flavor ${flavor}`);
  return [DEVICE.memory / pageSize - used, used, ...zeros(words - 2)];
}

function hostInformation(_guest: Guest, flavor: number): number[] {
  if (flavor !== 1) unmodelled(`host_info with flavor ${flavor}`);
  const { processors, cpuType, cpuSubtype, memory } = DEVICE;
  return [
    processors,
    processors,
    2 ** 31,
    cpuType,
    cpuSubtype,
    0,
    ...Array(4).fill(processors),
    ...wide(memory),
  ];
}

function query(words: (guest: Guest, flavor: number) => number[]): Exports[string] {
  return hostFunction([uint, int, ptr, ptr], int, (guest, _port, flavor, buffer, countAt) =>
    reply(guest, words(guest, flavor), buffer, countAt),
  );
}

function pagesOf(address: Address, size: number): [start: Address, size: number] {
  const start = address - (address % pageSize);
  return [start, alignUp(address + size, pageSize) - start];
}

function everyPage(
  guest: Guest,
  address: Address,
  size: number,
  test: (protection?: number) => boolean,
): boolean {
  if (size > DEVICE.memory) return false;
  const [start, length] = pagesOf(address, size);
  for (let page = start; page < start + length; page += pageSize)
    if (!test(guest.memory.protectionAt(page))) return false;
  return true;
}

function allocate(
  guest: Guest,
  addressAt: Address,
  size: number,
  mask: number,
  flags: number,
  protection: number,
): number {
  const { memory } = guest;
  const length = alignUp(size, pageSize);
  const [wanted] = pagesOf(memory.pointer(addressAt), 0);
  const isFixed = !(flags & VM_FLAGS_ANYWHERE);
  if (
    isFixed &&
    !(flags & VM_FLAGS_OVERWRITE) &&
    !everyPage(guest, wanted, length, (held) => held === undefined)
  )
    return Kern.noSpace;
  const slack = isFixed ? 0 : Math.max(mask + 1 - pageSize, 0);
  const start =
    length &&
    memory.map({
      size: length + slack,
      protection,
      name: "a Mach allocation",
      at: isFixed ? wanted : undefined,
    });
  if (start === 0 && length !== 0) return Kern.noSpace;
  const aligned = alignUp(start, slack + pageSize);
  memory.unmap(start, aligned - start);
  memory.unmap(aligned + length, slack - (aligned - start));
  memory.setPointer(addressAt, aligned);
  return Kern.success;
}

function copy(guest: Guest, from: Address, size: number, to: Address): number {
  const allows =
    (access: number) =>
    (protection = 0): boolean =>
      (protection & access) !== 0;
  if (
    !everyPage(guest, from, size, allows(Protection.read)) ||
    !everyPage(guest, to, size, allows(Protection.write))
  )
    return Kern.invalidAddress;
  guest.memory.copy(to, from, size);
  return Kern.success;
}

/** A region is taken to be a run of pages with one protection. */
function describeRegion(
  guest: Guest,
  addressAt: Address,
  sizeAt: Address,
  flavor: number,
  buffer: Address,
  countAt: Address,
): number {
  const { memory } = guest;
  if (flavor !== 9) unmodelled(`vm_region with flavor ${flavor}`);
  const END = 2 * DEVICE.memory;
  let [start] = pagesOf(Math.max(memory.pointer(addressAt), DEVICE.memory), 0);
  while (start < END && memory.protectionAt(start) === undefined) start += pageSize;
  const protection = memory.protectionAt(start);
  if (protection === undefined) return Kern.invalidAddress;
  let end = start;
  while (memory.protectionAt(start - pageSize) === protection) start -= pageSize;
  while (memory.protectionAt(end) === protection) end += pageSize;
  memory.setPointer(addressAt, start);
  memory.store(sizeT, sizeAt, end - start);
  const VM_INHERIT_COPY = 1;
  return reply(guest, [protection, VM_PROT_ALL, VM_INHERIT_COPY, ...zeros(6)], buffer, countAt);
}

/** A call under its old name and its `mach_` one, which are the same in a 64-bit process. */
function vm(name: string, symbol: Exports[string]): Exports {
  return named(`vm_${name} mach_vm_${name}`, symbol);
}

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

const machTimespec = struct("mach_timespec", { seconds: uint, nanoseconds: int });

/** The calls of `<mach/mach.h>` that language runtimes make about their own task. There are no messages. */
export const machHeader: Exports = {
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

  task_info: query(taskInformation),
  host_info: query(hostInformation),
  ...named("host_statistics host_statistics64", query(hostStatistics)),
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
    ({ clock }, port) => ({
      seconds: Math.floor(clock.now() / SECOND) + (port === Port.calendarClock ? clock.epoch : 0),
      nanoseconds: clock.now() % SECOND,
    }),
    uint,
  ),

  ...vm(
    "allocate",
    hostFunction([uint, ptr, sizeT, int], int, (guest, _task, addressAt, size, flags) =>
      allocate(guest, addressAt, size, 0, flags, Protection.readWrite),
    ),
  ),
  ...vm(
    "map",
    hostFunction(
      [uint, ptr, sizeT, sizeT, int, uint, sizeT, int, int],
      int,
      (guest, _task, addressAt, size, mask, flags, object, _offset, _copies, protection) =>
        object === 0
          ? allocate(guest, addressAt, size, mask, flags, protection)
          : unmodelled("vm_map of a memory object"),
    ),
  ),
  ...vm(
    "deallocate",
    hostFunction([uint, ptr, sizeT], int, (guest, _task, address, size) => {
      if (size > 0) unmapPages(guest, ...pagesOf(address, size));
      return Kern.success;
    }),
  ),
  ...vm(
    "protect",
    hostFunction(
      [uint, ptr, sizeT, int, int],
      int,
      ({ memory }, _task, address, size, setsMaximum, protection) =>
        setsMaximum || memory.protect(...pagesOf(address, size), protection & VM_PROT_ALL)
          ? Kern.success
          : Kern.invalidAddress,
    ),
  ),
  ...vm(
    "copy",
    hostFunction([uint, ptr, sizeT, ptr], int, (guest, _task, from, size, to) => copy(guest, from, size, to)),
  ),
  ...vm(
    "write",
    hostFunction([uint, ptr, ptr, uint], int, (guest, _task, to, from, size) => copy(guest, from, size, to)),
  ),
  ...vm(
    "read_overwrite",
    hostFunction([uint, ptr, sizeT, ptr, ptr], int, (guest, _task, from, size, to, sizeAt) => {
      guest.memory.store(sizeT, sizeAt, size);
      return copy(guest, from, size, to);
    }),
  ),
  ...named(
    "vm_region_64 mach_vm_region",
    hostFunction([uint, ptr, ptr, int, ptr, ptr], int, (guest, _task, ...args) =>
      describeRegion(guest, ...args),
    ),
  ),
};
