import {
  assume,
  type Exports,
  type Guest,
  guestProcess,
  guestState,
  hostFunction,
  int,
  long,
  ptr,
  sizeT,
  struct,
  uint,
  unmodelled,
} from "@premain/phase/guest";
import { fail, failWithNull } from "../errno.ts";
import { MAX_DESCRIPTORS } from "../files/descriptors.ts";
import { encodeUtf8, writeText } from "../text.ts";
import { processorTime } from "../time/clocks.ts";
import { timeval, toTimeval } from "../time/units.ts";
import { DEVICE, isMac } from "./device.ts";

const POSIX_2001 = 200112;

/** By `_SC_` number. -1 is an option that Darwin lacks, or a limit that it does not set. */
const CONFIGURATION: Partial<Record<number, number>> = {
  1: DEVICE.argumentBytes, // ARG_MAX
  2: DEVICE.processes, // CHILD_MAX
  3: 100, // CLK_TCK
  4: 16, // NGROUPS_MAX
  6: POSIX_2001, // JOB_CONTROL
  7: 1, // SAVED_IDS
  8: POSIX_2001, // VERSION
  15: 2048, // LINE_MAX
  16: 255, // RE_DUP_MAX
  17: POSIX_2001, // 2_VERSION
  27: 255, // TZNAME_MAX
  29: DEVICE.pageSize, // PAGESIZE
  32: POSIX_2001, // MEMORY_PROTECTION
  38: POSIX_2001, // FSYNC
  41: -1, // TIMERS
  47: POSIX_2001, // MAPPED_FILES
  50: 32767, // SEM_VALUE_MAX
  56: 1024, // IOV_MAX
  57: DEVICE.processors, // NPROCESSORS_CONF
  58: DEVICE.processors, // NPROCESSORS_ONLN
  66: -1, // BARRIERS
  67: -1, // CLOCK_SELECTION
  68: -1, // CPUTIME
  70: 4096, // GETGR_R_SIZE_MAX
  71: 4096, // GETPW_R_SIZE_MAX
  72: 255, // HOST_NAME_MAX
  73: 255, // LOGIN_NAME_MAX
  74: -1, // MONOTONIC_CLOCK
  76: POSIX_2001, // READER_WRITER_LOCKS
  80: -1, // SPIN_LOCKS
  85: 4, // THREAD_DESTRUCTOR_ITERATIONS
  86: 512, // THREAD_KEYS_MAX
  93: DEVICE.pageSize, // THREAD_STACK_MIN
  94: -1, // THREAD_THREADS_MAX
  96: POSIX_2001, // THREADS
  101: 255, // TTY_NAME_MAX
  107: 2 ** 31 - 1, // ATEXIT_MAX
  120: 32, // SYMLOOP_MAX
  131: 128, // PASS_MAX
  200: DEVICE.memory / DEVICE.pageSize, // PHYS_PAGES
};
const SC_OPEN_MAX = 5;
const SC_STREAM_MAX = 26;
const LAST_POSIX_NAME = 131;

const rlimit = struct("rlimit", { current: sizeT, most: sizeT });
const INFINITY = 2 ** 63;
const Resource = { stack: 3, core: 4, processes: 7, files: 8, count: 9 } as const;

/** A program may read and set them, but only premain's own limits are enforced. */
const limits = guestState(({ threads }) => {
  const table = Array.from({ length: Resource.count }, () => ({ current: INFINITY, most: INFINITY }));
  table[Resource.stack] = { current: threads.main.stackSize, most: threads.main.stackSize };
  table[Resource.core].current = 0;
  table[Resource.processes] = { current: DEVICE.processes, most: DEVICE.processes };
  table[Resource.files].current = MAX_DESCRIPTORS;
  return table;
});

function configurationText(guest: Guest, name: number): string | undefined {
  const { home, temporary } = guestProcess(guest);
  // `_CS_PATH`, and Darwin's folders for the user, for temporary files and for caches.
  return {
    1: "/usr/bin:/bin:/usr/sbin:/sbin",
    65536: `${home}/`,
    65537: `${temporary}/`,
    65538: `${temporary}/`,
  }[name];
}

/** The bytes of the guest's memory that have been touched. */
export function residentSize({ memory }: Guest): number {
  return memory.pageUse(2 ** 32, DEVICE.memory).touched * DEVICE.pageSize;
}

const IOPOL_DEFAULT = 0;
const RUSAGE_SIZE = 144;
const RUSAGE_CHILDREN = -1;
const priority = guestState(() => ({ nice: 0 }));

/** Only root may raise its priority. */
function setNice(guest: Guest, nice: number): boolean {
  if (nice < priority(guest).nice) return false;
  priority(guest).nice = Math.min(nice, 20);
  return true;
}

/** `sysconf`, `confstr` and `<sys/resource.h>`. */
export const limitsHeader: Exports = {
  sysconf: hostFunction([int], long, (guest, name) => {
    if (name === SC_OPEN_MAX || name === SC_STREAM_MAX)
      return Math.min(limits(guest)[Resource.files].current, MAX_DESCRIPTORS);
    return (
      CONFIGURATION[name] ??
      (name > 0 && name <= LAST_POSIX_NAME ? unmodelled(`sysconf(${name})`) : fail(guest, "EINVAL"))
    );
  }),
  getpagesize: hostFunction([], int, () => DEVICE.pageSize),
  confstr: hostFunction([int, ptr, sizeT], sizeT, (guest, name, buffer, size) => {
    const text = configurationText(guest, name);
    if (text === undefined) return failWithNull(guest, "EINVAL");
    return writeText(guest.memory, buffer, encodeUtf8(text), buffer === 0 ? 0 : size) + 1;
  }),
  getloadavg: hostFunction([ptr, int], int, (guest, result, wanted) => {
    assume(guest, "The load average is taken to be zero");
    const count = Math.max(Math.min(wanted, 3), 0);
    guest.memory.fill(result, 0, 8 * count);
    return count;
  }),

  getrlimit: hostFunction([uint, ptr], int, (guest, resource, result) => {
    if (resource >= Resource.count) return fail(guest, "EINVAL");
    guest.memory.store(rlimit, result, limits(guest)[resource]);
    return 0;
  }),
  setrlimit: hostFunction([uint, ptr], int, (guest, resource, setting) => {
    const wanted = guest.memory.load(rlimit, setting);
    if (resource >= Resource.count || wanted.current > wanted.most) return fail(guest, "EINVAL");
    if (Math.min(wanted.most, INFINITY) > limits(guest)[resource].most) return fail(guest, "EPERM");
    limits(guest)[resource] = wanted;
    return 0;
  }),
  getrusage: hostFunction([int, ptr], int, (guest, who, result) => {
    if (who !== 0 && who !== RUSAGE_CHILDREN) return fail(guest, "EINVAL");
    guest.memory.fill(result, 0, RUSAGE_SIZE);
    if (who === RUSAGE_CHILDREN) return 0;
    guest.memory.store(timeval, result, toTimeval(processorTime(guest)));
    guest.memory.store(long, result + 2 * timeval.size, residentSize(guest));
    return 0;
  }),
  getpriority: hostFunction([], int, (guest) => priority(guest).nice),
  setpriority: hostFunction([int, uint, int], int, (guest, _which, _who, nice) =>
    setNice(guest, nice) ? 0 : fail(guest, "EACCES"),
  ),
  nice: hostFunction([int], int, (guest, step) =>
    setNice(guest, priority(guest).nice + step) ? priority(guest).nice : fail(guest, "EPERM"),
  ),
  getiopolicy_np: hostFunction([], int, () => IOPOL_DEFAULT),
  setiopolicy_np: hostFunction([int, int, int], int, (guest, _type, _scope, policy) => {
    if (policy !== IOPOL_DEFAULT)
      assume(guest, "An I/O policy changes nothing, and is read back as the default");
    return 0;
  }),
  os_proc_available_memory: hostFunction([], sizeT, (guest) =>
    isMac(guest) ? 0 : DEVICE.memory - residentSize(guest),
  ),
};
