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
  none,
  ptr,
  uint,
} from "@premain/phase/guest";
import { CxxClass } from "../abi/classes.ts";
import { libcxxStd, nothingToDo, resultAddress, returningThis } from "../abi/mangling.ts";
import { ADJUSTMENT_FLAGS, BASE_FLAGS, Field, Format, IOS_SIZE, Ios, State } from "./ios.ts";
import { cxxLocales } from "./locale.ts";
import { OpenMode, withTraits } from "./stream-buffer.ts";

const Event = { erase: 0, imbue: 1, copyFormat: 2 } as const;

const settings = guestState(() => ({ nextIndex: 0, synchronized: true }));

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
    "xalloc()": hostFunction([], int, (guest) => settings(guest).nextIndex++),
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
      const previous = settings(guest).synchronized;
      settings(guest).synchronized = synchronized;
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
export const iosHeader: Exports = {
  ...iosBase.exports,
  ...basicIos.exports,
  ...iosBase.scope.define(
    Object.fromEntries(
      Object.entries(CONSTANTS).map(([name, value]) => [name, hostVariable(uint, () => value)]),
    ),
  ),
  ...iosBase.scope.nested("Init").define({ "constructor()": nothingToDo, "destructor()": nothingToDo }),
};
