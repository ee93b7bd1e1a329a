import {
  type Address,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  type HostFunction,
  hostFunction,
  hostVariable,
  int,
  long,
  none,
  ptr,
  uint,
} from "@premain/phase/guest";
import { CxxClass } from "../abi/classes.ts";
import { exceptionRuntime } from "../abi/exceptions.ts";
import { libcxxStd, nothingToDo, resultAddress, returningThis } from "../abi/mangling.ts";
import { throwStreamFailure } from "../std/errors.ts";
import { cxxLocales } from "./locale.ts";
import { OpenMode, StreamBuffer, swapBytes, withTraits } from "./stream-buffer.ts";

export const State = { bad: 1, end: 2, fail: 4 } as const;

export const Format = {
  boolAlpha: 0x1,
  decimal: 0x2,
  fixed: 0x4,
  hexadecimal: 0x8,
  internal: 0x10,
  left: 0x20,
  octal: 0x40,
  right: 0x80,
  scientific: 0x100,
  showBase: 0x200,
  showPoint: 0x400,
  showSign: 0x800,
  skipSpace: 0x1000,
  unitBuffer: 0x2000,
  upperCase: 0x4000,
} as const;

export const BASE_FLAGS: number = Format.decimal | Format.octal | Format.hexadecimal;
export const ADJUSTMENT_FLAGS: number = Format.left | Format.right | Format.internal;

/** The fields of `ios_base`, and after them those of `basic_ios`. */
const Field = {
  flags: 8,
  precision: 16,
  width: 24,
  state: 32,
  exceptions: 36,
  buffer: 40,
  locale: 48,
  extras: 56,
  tie: 136,
  fill: 144,
} as const;
export const IOS_SIZE = 152;
/** Where a stream's vtable keeps the offset of its `basic_ios`. */
export const VIRTUAL_BASE_OFFSET = -24;

const Event = { erase: 0, imbue: 1, copyFormat: 2 } as const;

/** What few streams have: callbacks, and the words of `iword` and `pword`. A stream's field holds its key. */
interface Extras {
  readonly callbacks: [code: Address, index: number][];
  readonly words: Map<string, Address>;
}

const library = guestState(() => ({ extras: new Map<Address, Extras>(), nextIndex: 0, synchronized: true }));

/** A `std::basic_ios<char>` in guest memory. */
export class Ios {
  readonly guest: Guest;
  readonly address: Address;

  constructor(guest: Guest, address: Address) {
    this.guest = guest;
    this.address = address;
  }

  /** The virtual base of an `istream` or an `ostream`. */
  static of(guest: Guest, stream: Address): Ios {
    return new Ios(
      guest,
      stream + guest.memory.load(long, guest.memory.pointer(stream) + VIRTUAL_BASE_OFFSET),
    );
  }

  get flags(): number {
    return this.guest.memory.u32(this.address + Field.flags);
  }

  set flags(flags: number) {
    this.guest.memory.setU32(this.address + Field.flags, flags);
  }

  get state(): number {
    return this.guest.memory.u32(this.address + Field.state);
  }

  get hasFailed(): boolean {
    return (this.state & (State.fail | State.bad)) !== 0;
  }

  get precision(): number {
    return this.guest.memory.load(long, this.address + Field.precision);
  }

  get buffer(): StreamBuffer {
    return new StreamBuffer(this.guest, this.guest.memory.pointer(this.address + Field.buffer));
  }

  get locale(): Address {
    return this.address + Field.locale;
  }

  get tie(): Address {
    return this.guest.memory.pointer(this.address + Field.tie);
  }

  set tie(stream: Address) {
    this.guest.memory.setPointer(this.address + Field.tie, stream);
  }

  /** -1 stands for a fill that was never set. */
  get fill(): string {
    const code = this.guest.memory.i32(this.address + Field.fill);
    return code === -1 ? " " : String.fromCharCode(code & 0xff);
  }

  /** The width applies to one conversion. */
  takeWidth(): number {
    const width = this.guest.memory.load(long, this.address + Field.width);
    this.guest.memory.store(long, this.address + Field.width, 0);
    return width;
  }

  /** `ios_base::init`. */
  initialize(buffer: Address): void {
    const { guest, address } = this;
    guest.memory.fill(address + Field.flags, 0, Field.tie - Field.flags);
    guest.memory.setPointer(address + Field.buffer, buffer);
    guest.memory.store(long, address + Field.precision, 6);
    this.flags = Format.skipSpace | Format.decimal;
    this.clear(0);
    cxxLocales(guest).construct(this.locale);
  }

  /** `basic_ios::init`. */
  initializeWhole(buffer: Address): void {
    this.initialize(buffer);
    this.tie = 0;
    this.guest.memory.setU32(this.address + Field.fill, -1);
  }

  /** Gives a task that throws, if the stream asks for an exception in that state. */
  clear(state: number): GuestTask | undefined {
    const { memory } = this.guest;
    const whole = state | (memory.pointer(this.address + Field.buffer) === 0 ? State.bad : 0);
    memory.setU32(this.address + Field.state, whole);
    return this.#throwsOn(whole) ? throwStreamFailure(this.guest) : undefined;
  }

  *addState(state: number): GuestTask {
    yield* this.clear(this.state | state) ?? [];
  }

  /** In a handler: notes the exception in the state, and rethrows it only if the stream asks for that. */
  *absorb(state: number): GuestTask {
    this.guest.memory.setU32(this.address + Field.state, this.state | state);
    if (this.#throwsOn(state)) yield* exceptionRuntime(this.guest).rethrow();
  }

  /** Runs the work of a stream operation. An exception from it, or from the buffer, makes the stream bad. */
  guarding(task: GuestTask<unknown>, state: number = State.bad): GuestTask<unknown> {
    return exceptionRuntime(this.guest).tryCatch(task, () => this.absorb(state));
  }

  /** Swaps all but the buffers. */
  swap(other: Ios, end: number = Field.tie): void {
    swapBytes(
      this.guest,
      this.address + Field.flags,
      other.address + Field.flags,
      Field.buffer - Field.flags,
    );
    swapBytes(this.guest, this.locale, other.locale, end - Field.locale);
  }

  get extras(): Extras {
    const { heap, memory } = this.guest;
    const key = memory.pointer(this.address + Field.extras) || heap.allocate(1);
    const extras = library(this.guest).extras.get(key) ?? { callbacks: [], words: new Map() };
    memory.setPointer(this.address + Field.extras, key);
    library(this.guest).extras.set(key, extras);
    return extras;
  }

  word(key: string): Address {
    const { words } = this.extras;
    const address = words.get(key) ?? this.guest.heap.allocate(8);
    words.set(key, address);
    return address;
  }

  *announce(event: number): GuestTask {
    const extras = library(this.guest).extras.get(this.guest.memory.pointer(this.address + Field.extras));
    for (const [code, index] of extras?.callbacks.toReversed() ?? [])
      yield* this.guest.call(code, [int, ptr, int], none, event, this.address, index);
  }

  dropExtras(): void {
    const { heap, memory } = this.guest;
    const key = memory.pointer(this.address + Field.extras);
    for (const word of library(this.guest).extras.get(key)?.words.values() ?? []) heap.free(word);
    library(this.guest).extras.delete(key);
    heap.free(key);
    memory.setPointer(this.address + Field.extras, 0);
  }

  #throwsOn(state: number): boolean {
    return (state & this.guest.memory.u32(this.address + Field.exceptions)) !== 0;
  }
}

function* copyFormat(guest: Guest, self: Address, from: Address): GuestTask {
  const [target, source] = [new Ios(guest, self), new Ios(guest, from)];
  guest.memory.copy(self + Field.flags, from + Field.flags, Field.state - Field.flags);
  target.dropExtras();
  target.extras.callbacks.push(...source.extras.callbacks);
  for (const [key, word] of source.extras.words) guest.memory.copy(target.word(key), word, 8);
  yield* cxxLocales(guest).assign(target.locale, source.locale);
}

const wordOf = (kind: string): HostFunction =>
  hostFunction([ptr, int], ptr, (guest, self, index) => new Ios(guest, self).word(kind + index));
const absorbing = (state: number): HostFunction =>
  hostFunction([ptr], none, (guest, self) => new Ios(guest, self).absorb(state));

const iosBase = new CxxClass(libcxxStd.nested("ios_base"), {
  *destroy(guest, self) {
    const ios = new Ios(guest, self);
    // A constructor may have thrown before `init`.
    if (guest.memory.pointer(ios.locale) === 0) return;
    yield* ios.announce(Event.erase);
    ios.dropExtras();
    yield* cxxLocales(guest).release(cxxLocales(guest).at(ios.locale));
  },
  members: {
    "init(Pv)": hostFunction([ptr, ptr], none, (guest, self, buffer) =>
      new Ios(guest, self).initialize(buffer),
    ),
    "clear(j)": hostFunction([ptr, uint], none, (guest, self, state) => new Ios(guest, self).clear(state)),
    "__set_badbit_and_consider_rethrow()": absorbing(State.bad),
    "__set_failbit_and_consider_rethrow()": absorbing(State.fail),
    "getloc() const": hostFunction([ptr], none, (guest, self) =>
      cxxLocales(guest).construct(resultAddress(guest), cxxLocales(guest).at(self + Field.locale)),
    ),
    "imbue(RKNS_6localeE)": hostFunction([ptr, ptr], none, (guest, self, locale) => {
      guest.memory.copy(resultAddress(guest), self + Field.locale, 8);
      cxxLocales(guest).construct(self + Field.locale, cxxLocales(guest).at(locale));
      return new Ios(guest, self).announce(Event.imbue);
    }),
    "copyfmt(RKS0_)": hostFunction([ptr, ptr], none, copyFormat),
    "swap(RS0_)": hostFunction([ptr, ptr], none, (guest, self, other) =>
      new Ios(guest, self).swap(new Ios(guest, other)),
    ),
    "move(RS0_)": hostFunction([ptr, ptr], none, (guest, self, other) => {
      guest.memory.copy(self + Field.flags, other + Field.flags, Field.tie - Field.flags);
      guest.memory.setPointer(self + Field.buffer, 0);
      guest.memory.setPointer(other + Field.extras, 0);
      cxxLocales(guest).construct(self + Field.locale, cxxLocales(guest).at(other + Field.locale));
    }),
    "xalloc()": hostFunction([], int, (guest) => library(guest).nextIndex++),
    "iword(i)": wordOf("i"),
    "pword(i)": wordOf("p"),
    "register_callback(PFvNS0_5eventERS0_iEi)": hostFunction(
      [ptr, ptr, int],
      int,
      (guest, self, code, index) => new Ios(guest, self).extras.callbacks.push([code, index]),
    ),
    "__call_callbacks(NS0_5eventE)": hostFunction([ptr, int], none, (guest, self, event) =>
      new Ios(guest, self).announce(event),
    ),
    // The standard streams are always in step with `stdio`, as in libc++.
    "sync_with_stdio(b)": hostFunction([bool], bool, (guest, synchronized) => {
      const previous = library(guest).synchronized;
      library(guest).synchronized = synchronized;
      return previous;
    }),
  },
});

export const basicIos: CxxClass = new CxxClass(withTraits("basic_ios"), {
  base: iosBase,
  members: {
    "copyfmt(RKS3_)": returningThis([ptr], function* (guest, self, from) {
      if (self === from) return;
      const ios = new Ios(guest, self);
      yield* ios.announce(Event.erase);
      yield* copyFormat(guest, self, from);
      guest.memory.copy(self + Field.tie, from + Field.tie, IOS_SIZE - Field.tie);
      yield* ios.announce(Event.copyFormat);
      guest.memory.copy(self + Field.exceptions, from + Field.exceptions, 4);
      yield* ios.addState(0);
    }),
  },
});

/** A program that takes the address of a constant, as by passing it to a template, needs its definition. */
const CONSTANTS = {
  ...{
    boolalpha: Format.boolAlpha,
    skipws: Format.skipSpace,
    unitbuf: Format.unitBuffer,
    uppercase: Format.upperCase,
  },
  ...{ showbase: Format.showBase, showpoint: Format.showPoint, showpos: Format.showSign },
  ...{ dec: Format.decimal, oct: Format.octal, hex: Format.hexadecimal, basefield: BASE_FLAGS },
  ...{ left: Format.left, right: Format.right, internal: Format.internal, adjustfield: ADJUSTMENT_FLAGS },
  ...{ fixed: Format.fixed, scientific: Format.scientific, floatfield: Format.fixed | Format.scientific },
  ...{ goodbit: 0, badbit: State.bad, eofbit: State.end, failbit: State.fail },
  ...{ app: OpenMode.append, ate: OpenMode.atEnd, binary: OpenMode.binary, trunc: OpenMode.truncate },
  ...{ in: OpenMode.in, out: OpenMode.out },
};

/** `<ios>`. */
export const iosH: Exports = {
  ...iosBase.exports,
  ...basicIos.exports,
  ...iosBase.scope.define(
    Object.fromEntries(
      Object.entries(CONSTANTS).map(([name, value]) => [name, hostVariable(uint, () => value)]),
    ),
  ),
  ...iosBase.scope.nested("Init").define({ "constructor()": nothingToDo, "destructor()": nothingToDo }),
};
