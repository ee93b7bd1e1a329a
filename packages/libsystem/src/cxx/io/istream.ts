import {
  type Address,
  type Arguments,
  bool,
  type CType,
  type CTypes,
  double,
  float,
  type Guest,
  type GuestTask,
  type HostFunction,
  hostFunction,
  int,
  long,
  ptr,
  uint8,
  uint64,
} from "@premain/phase/guest";
import { DOUBLE, isSpace, SINGLE } from "../../format/parse-number.ts";
import { EOF } from "../../stdio/stream.ts";
import { type Members, returningThis } from "../abi/mangling.ts";
import { CTYPE_TABLE, ctype } from "./facets.ts";
import { Format, Ios, State } from "./ios.ts";
import { cxxLocales } from "./locale.ts";
import { type Extracted, extractBool, extractFloat, extractInteger } from "./number-input.ts";
import { BUFFER_PARAMETER, flush, INTEGER_TYPES, pump } from "./ostream.ts";
import {
  OFFSET_PARAMETERS,
  OpenMode,
  POSITION_PARAMETER,
  position,
  Seek,
  StreamBuffer,
} from "./stream-buffer.ts";

/** Where an `istream` keeps `gcount`. */
const COUNT = 8;
const SPACE_MASK = 0x4000;
const ENDED = State.end | State.fail;

/** The sentry's constructor. Says whether input may go ahead. */
function* enter(ios: Ios, keepSpace: boolean): GuestTask<boolean> {
  const { guest, buffer } = ios;
  if (ios.state !== 0) {
    yield* ios.addState(State.fail);
    return false;
  }
  if (ios.tie !== 0) yield* flush(guest, ios.tie);
  if (keepSpace || (ios.flags & Format.skipSpace) === 0) return true;
  const facet = cxxLocales(guest).customFacet(ios.locale, ctype);
  const isBlank = (byte: number): boolean =>
    facet === undefined || byte >= 0x80
      ? isSpace(byte)
      : (guest.memory.u32(guest.memory.pointer(facet + CTYPE_TABLE) + 4 * byte) & SPACE_MASK) !== 0;
  let byte = yield* buffer.peek();
  for (; byte !== EOF && isBlank(byte); byte = yield* buffer.peek()) yield* buffer.take();
  if (byte === EOF) yield* ios.addState(ENDED);
  return ios.state === 0;
}

/** Runs an operation inside a sentry. The work gives the state bits to set. */
function* input(
  guest: Guest,
  stream: Address,
  keepSpace: boolean,
  work: (ios: Ios) => GuestTask<number>,
): GuestTask {
  const ios = Ios.of(guest, stream);
  if (!(yield* enter(ios, keepSpace))) return;
  let state = 0;
  function* operation(): GuestTask {
    state = yield* work(ios);
  }
  yield* ios.guarding(operation());
  yield* ios.addState(state);
}

/** What an unformatted operation works with. */
interface Reading {
  readonly guest: Guest;
  readonly buffer: StreamBuffer;
  /** Adds to `gcount`, and gives it. */
  count(more?: number): number;
}

function unformatted(
  guest: Guest,
  stream: Address,
  work: (reading: Reading) => GuestTask<number>,
): GuestTask {
  const count = (more = 0): number => {
    const total = guest.memory.load(long, stream + COUNT) + more;
    guest.memory.store(long, stream + COUNT, total);
    return total;
  };
  guest.memory.store(long, stream + COUNT, 0);
  return input(guest, stream, true, ({ buffer }) => work({ guest, buffer, count }));
}

/** An unformatted operation that gives the stream back. */
function reader<const P extends CTypes>(
  parameters: P,
  work: (reading: Reading, ...args: Arguments<P>) => GuestTask<number>,
): HostFunction {
  return returningThis(parameters, (guest, self, ...args) =>
    unformatted(guest, self, (reading) => work(reading, ...args)),
  );
}

function extractor<T>(
  extract: (ios: Ios) => GuestTask<Extracted<T>>,
  store: (guest: Guest, to: Address, value: T) => void,
): HostFunction {
  return returningThis([ptr], (guest, self, to) =>
    input(guest, self, false, function* (ios) {
      const [value, state] = yield* extract(ios);
      store(guest, to, value);
      return state;
    }),
  );
}

const storing =
  <T>(type: CType<T>) =>
  ({ memory }: Guest, to: Address, value: T): void =>
    memory.store(type, to, value);

const integerExtractors = Object.entries(INTEGER_TYPES).map(([mangled, [type, signed]]) => [
  `operator>>(R${mangled})`,
  extractor(
    (ios) => extractInteger(ios, 8 * type.size, signed),
    ({ memory }, to, value) =>
      memory.store<number | bigint>(type, to, type.size === 8 ? value : Number(value)),
  ),
]);

/** `get` leaves the delimiter, and `getline` takes it. Both always end the text. */
function lineReader(takesDelimiter: boolean): HostFunction {
  return returningThis([ptr, long, uint8], function* (guest, self, to, size, delimiter) {
    let length = 0;
    try {
      yield* unformatted(guest, self, function* ({ buffer, count }) {
        for (;;) {
          if (!takesDelimiter && length >= size - 1) return length === 0 ? State.fail : 0;
          const byte = yield* buffer.peek();
          if (byte === EOF) return length === 0 ? ENDED : State.end;
          if (byte === delimiter && !takesDelimiter) return length === 0 ? State.fail : 0;
          if (byte !== delimiter && length >= size - 1) return State.fail;
          yield* buffer.take();
          count(1);
          if (byte === delimiter) return 0;
          guest.memory.setU8(to + length++, byte);
        }
      });
    } finally {
      if (size > 0) guest.memory.setU8(to + length, 0);
    }
  });
}

function* intoBuffer(
  { guest, buffer, count }: Reading,
  target: Address,
  delimiter: number = EOF,
): GuestTask<number> {
  if (target === 0) return State.fail;
  const last = yield* pump(buffer, new StreamBuffer(guest, target), () => count(1), delimiter);
  return (last === EOF ? State.end : 0) | (count() === 0 ? State.fail : 0);
}

/** An operation that gives a value, or `failed` when the sentry refuses. */
function* answering(
  failed: number,
  run: (answer: (value: number) => number) => GuestTask,
): GuestTask<number> {
  let result = failed;
  yield* run((value) => {
    result = value;
    return value;
  });
  return result;
}

/** An operation that moves back, and so first forgets that the end was reached. */
function* rewinding(
  guest: Guest,
  self: Address,
  failure: number,
  move: (buffer: StreamBuffer) => GuestTask<number>,
): GuestTask {
  const ios = Ios.of(guest, self);
  yield* ios.clear(ios.state & ~State.end) ?? [];
  yield* input(guest, self, true, function* ({ buffer }) {
    return (yield* move(buffer)) === -1 ? failure : 0;
  });
}

function putBack(guest: Guest, self: Address, byte: number = EOF): GuestTask {
  guest.memory.store(long, self + COUNT, 0);
  return rewinding(guest, self, State.bad, (buffer) => buffer.putBack(byte));
}

export const istreamMembers: Members = {
  ...Object.fromEntries(integerExtractors),
  "operator>>(Rb)": extractor(extractBool, storing(bool)),
  "operator>>(Rf)": extractor((ios) => extractFloat(ios, SINGLE), storing(float)),
  "operator>>(Rd)": extractor((ios) => extractFloat(ios, DOUBLE), storing(double)),
  "operator>>(Re)": extractor((ios) => extractFloat(ios, DOUBLE), storing(double)),
  "operator>>(RPv)": extractor((ios) => extractInteger(ios, 64, false, 16), storing(uint64)),
  [`operator>>(P${BUFFER_PARAMETER})`]: reader([ptr], intoBuffer),
  [`get(R${BUFFER_PARAMETER}c)`]: reader([ptr, uint8], intoBuffer),
  "get(Pclc)": lineReader(false),
  "getline(Pclc)": lineReader(true),
  "get()": hostFunction([ptr], int, (guest, self) =>
    answering(EOF, (answer) =>
      unformatted(guest, self, function* ({ buffer, count }) {
        if (answer(yield* buffer.take()) === EOF) return ENDED;
        count(1);
        return 0;
      }),
    ),
  ),
  "peek()": hostFunction([ptr], int, (guest, self) =>
    answering(EOF, (answer) =>
      unformatted(guest, self, function* ({ buffer }) {
        return answer(yield* buffer.peek()) === EOF ? State.end : 0;
      }),
    ),
  ),
  "read(Pcl)": reader([ptr, long], function* ({ buffer, count }, to, wanted) {
    return count(yield* buffer.transfer("read", to, wanted)) === wanted ? 0 : ENDED;
  }),
  "readsome(Pcl)": hostFunction([ptr, ptr, long], long, function* (guest, self, to, wanted) {
    yield* unformatted(guest, self, function* ({ buffer, count }) {
      const available = yield* buffer.available();
      if (available > 0) count(yield* buffer.transfer("read", to, Math.min(available, wanted)));
      return available < 0 ? State.end : 0;
    });
    return guest.memory.load(long, self + COUNT);
  }),
  "ignore(li)": reader([long, int], function* ({ buffer, count }, most, delimiter) {
    while (count() < most) {
      const byte = yield* buffer.take();
      if (byte === EOF) return State.end;
      count(1);
      if (byte === delimiter) break;
    }
    return 0;
  }),
  "putback(c)": returningThis([uint8], putBack),
  "unget()": returningThis([], putBack),
  "sync()": hostFunction([ptr], int, (guest, self) =>
    answering(-1, (answer) =>
      input(guest, self, true, function* ({ buffer }) {
        return answer(yield* buffer.call("sync")) === -1 ? State.bad : 0;
      }),
    ),
  ),
  "tellg()": hostFunction([ptr], position, (guest, self) =>
    answering(-1, (answer) =>
      input(guest, self, true, function* ({ buffer }) {
        answer(yield* buffer.seekBy(0, Seek.current, OpenMode.in));
        return 0;
      }),
    ),
  ),
  [`seekg(${POSITION_PARAMETER})`]: returningThis([position], (guest, self, target) =>
    rewinding(guest, self, State.fail, (buffer) => buffer.seekTo(target, OpenMode.in)),
  ),
  [`seekg(${OFFSET_PARAMETERS})`]: returningThis([long, int], (guest, self, offset, from) =>
    rewinding(guest, self, State.fail, (buffer) => buffer.seekBy(offset, from, OpenMode.in)),
  ),
};

export const inputSentryMembers: Members = {
  "constructor(RS3_b)": returningThis([ptr, bool], function* (guest, self, stream, keepSpace) {
    guest.memory.store(bool, self, yield* enter(Ios.of(guest, stream), keepSpace));
  }),
};
