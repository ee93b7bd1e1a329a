import {
  type Address,
  type Guest,
  type GuestTask,
  type GuestThread,
  guestProcess,
  guestState,
  int,
  none,
  ProcessEnd,
  ptr,
  Signal,
  unmodelled,
} from "@premain/phase/guest";
import { descriptors } from "../files/descriptors.ts";

/** By number: the short name, and what `strsignal` says. */
export const SIGNALS: readonly (readonly [name: string, description: string])[] = [
  ["Signal 0", "Signal 0"],
  ["hup", "Hangup"],
  ["int", "Interrupt"],
  ["quit", "Quit"],
  ["ill", "Illegal instruction"],
  ["trap", "Trace/BPT trap"],
  ["abrt", "Abort trap"],
  ["emt", "EMT trap"],
  ["fpe", "Floating point exception"],
  ["kill", "Killed"],
  ["bus", "Bus error"],
  ["segv", "Segmentation fault"],
  ["sys", "Bad system call"],
  ["pipe", "Broken pipe"],
  ["alrm", "Alarm clock"],
  ["term", "Terminated"],
  ["urg", "Urgent I/O condition"],
  ["stop", "Suspended (signal)"],
  ["tstp", "Suspended"],
  ["cont", "Continued"],
  ["chld", "Child exited"],
  ["ttin", "Stopped (tty input)"],
  ["ttou", "Stopped (tty output)"],
  ["io", "I/O possible"],
  ["xcpu", "Cputime limit exceeded"],
  ["xfsz", "Filesize limit exceeded"],
  ["vtalrm", "Virtual timer expired"],
  ["prof", "Profiling timer expired"],
  ["winch", "Window size changes"],
  ["info", "Information request"],
  ["usr1", "User defined signal 1"],
  ["usr2", "User defined signal 2"],
];

export const SIGALRM = 14;
const SIGSTOP = 17;
export const Handler = { default: 0, ignore: 1 } as const;
export const ActionFlag = { restart: 2, resetHandler: 4, noDefer: 0x10 } as const;

export const signalBit = (signal: number): number => 1 << (signal - 1);
export const isSignal = (signal: number): boolean => signal > 0 && signal < SIGNALS.length;
export const UNCATCHABLE: number = signalBit(Signal.SIGKILL) | signalBit(SIGSTOP);

const IGNORED_BY_DEFAULT = ["urg", "cont", "chld", "io", "winch", "info"];
const STOPS_BY_DEFAULT = ["stop", "tstp", "ttin", "ttou"];
const SIGINFO_SIZE = 104;
const UCONTEXT_SIZE = 56;
const MCONTEXT_SIZE = 816;
const SI_USER = 0x10001;

export interface Action {
  readonly handler: Address;
  readonly mask: number;
  readonly flags: number;
}

const DEFAULT_ACTION: Action = { handler: Handler.default, mask: 0, flags: 0 };

/** Signals that a process sends to itself. A fault ends the launch with a report, and runs no handler. */
class Signals {
  readonly actions: Action[] = SIGNALS.map(() => DEFAULT_ACTION);
  /** How often each signal has been sent, ignored or not, which a kqueue can watch. */
  readonly sent: number[] = SIGNALS.map(() => 0);

  readonly #guest: Guest;
  /** Signals that any thread may take, and those that were sent to one thread. */
  #shared = 0;
  readonly #directed = new WeakMap<GuestThread, number>();
  readonly #masks = new WeakMap<GuestThread, number>();
  /** Threads in a wait that a signal ends, with the signals that each is ready for. */
  readonly #listeners = new Map<GuestThread, number>();

  constructor(guest: Guest) {
    this.#guest = guest;
  }

  /** The signals that the current thread blocks. */
  get mask(): number {
    return this.#masks.get(this.#guest.threads.current) ?? 0;
  }

  set mask(mask: number) {
    this.#masks.set(this.#guest.threads.current, mask & ~UNCATCHABLE);
  }

  /** A new thread starts with the mask of the thread that made it. */
  passMaskTo(thread: GuestThread): void {
    this.#masks.set(thread, this.mask);
  }

  /** The signals that wait for the current thread to take them. */
  get pending(): number {
    return this.#shared | (this.#directed.get(this.#guest.threads.current) ?? 0);
  }

  /** Gives the action that the signal had. Ignoring a signal discards it if it is pending. */
  setAction(signal: number, action: Action): Action {
    const before = this.actions[signal];
    this.actions[signal] = action;
    if (this.#isIgnored(signal)) this.take(signalBit(signal));
    return before;
  }

  #isIgnored(signal: number): boolean {
    const { handler } = this.actions[signal];
    return handler === Handler.default
      ? IGNORED_BY_DEFAULT.includes(SIGNALS[signal][0])
      : handler === Handler.ignore;
  }

  #accept(signal: number): boolean {
    this.sent[signal]++;
    descriptors(this.#guest).announce();
    return !this.#isIgnored(signal);
  }

  /** Sends a signal from the current thread, which takes it at once unless it blocks it. */
  *raise(signal: number): GuestTask {
    if (!this.#accept(signal)) return;
    this.#shared |= signalBit(signal);
    yield* this.deliver();
    if (this.pending !== 0) this.#guest.threads.wake(this);
  }

  /** Sends a signal from a timer. With no thread in a wait to take it, its handler gets a thread of its own. */
  post(signal: number): void {
    if (!this.#accept(signal)) return;
    const { threads } = this.#guest;
    const bit = signalBit(signal);
    this.#shared |= bit;
    if ([...this.#listeners.values()].some((wanted) => wanted & bit)) threads.wake(this);
    else if (!((this.#masks.get(threads.main) ?? 0) & bit))
      threads.spawn("signal handler", this.deliver(bit));
  }

  /** Sends a signal to a thread, which takes it when it next sleeps, waits for a signal or changes its mask. */
  direct(thread: GuestThread, signal: number): void {
    if (!this.#accept(signal)) return;
    this.#directed.set(thread, (this.#directed.get(thread) ?? 0) | signalBit(signal));
    this.#guest.threads.wake(this);
  }

  /** Removes and gives the lowest pending signal of a set, or 0. */
  take(set: number): number {
    const ready = this.pending & set;
    const bit = ready & -ready;
    const thread = this.#guest.threads.current;
    const directed = this.#directed.get(thread) ?? 0;
    if (directed & bit) this.#directed.set(thread, directed & ~bit);
    else this.#shared &= ~bit;
    return 32 - Math.clz32(bit);
  }

  /** Acts on the pending signals that the current thread does not block. */
  *deliver(among = -1): GuestTask {
    while (this.pending & among & ~this.mask) yield* this.#act(this.take(among & ~this.mask));
  }

  /** Waits until a signal of the set is pending (true), or for the deadline. */
  *waitFor(set: number, reason: string, deadline?: number): GuestTask<boolean> {
    const { threads } = this.#guest;
    const thread = threads.current;
    this.#listeners.set(thread, set);
    try {
      while (!(this.pending & set)) if (!(yield* threads.wait(this, reason, deadline))) return false;
      return true;
    } finally {
      this.#listeners.delete(thread);
    }
  }

  /** Sleeps until a handler has run (true), or until the deadline. */
  *pause(reason: string, deadline?: number): GuestTask<boolean> {
    const interrupted = yield* this.waitFor(~this.mask, reason, deadline);
    yield* this.deliver();
    return interrupted;
  }

  *#act(signal: number): GuestTask {
    const { handler, mask, flags } = this.actions[signal];
    const [name, description] = SIGNALS[signal];
    if (this.#isIgnored(signal)) return;
    if (handler === Handler.default) {
      if (STOPS_BY_DEFAULT.includes(name)) unmodelled(`suspending the process with SIG${name.toUpperCase()}`);
      throw new ProcessEnd({ outcome: "aborted", signal, message: `${description}: ${signal}` });
    }
    const { heap, memory } = this.#guest;
    const before = this.mask;
    if (flags & ActionFlag.resetHandler) this.actions[signal] = DEFAULT_ACTION;
    this.mask = before | mask | (flags & ActionFlag.noDefer ? 0 : signalBit(signal));

    const info = heap.allocate(SIGINFO_SIZE + UCONTEXT_SIZE + MCONTEXT_SIZE);
    const context = info + SIGINFO_SIZE;
    memory.setU32(info, signal);
    memory.setU32(info + 8, SI_USER);
    memory.setU32(info + 12, guestProcess(this.#guest).pid);
    memory.setU32(context + 4, before);
    memory.setPointer(context + 40, MCONTEXT_SIZE);
    memory.setPointer(context + 48, context + UCONTEXT_SIZE);
    try {
      yield* this.#guest.call(handler, [int, ptr, ptr], none, signal, info, context);
      this.mask = before;
    } finally {
      heap.free(info);
    }
  }
}

export const signals: (guest: Guest) => Signals = guestState((guest) => new Signals(guest));
