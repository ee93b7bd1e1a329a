import {
  type Address,
  type Exports,
  type Guest,
  guestState,
  type HostFunction,
  hostFunction,
  hostSymbol,
  int,
  none,
  ptr,
  uint,
} from "@premain/phase/guest";
import { standardStream } from "../../stdio/streams.ts";
import { libcxxStd, type Members, returningThis } from "../abi/mangling.ts";
import { callSystem } from "../std/calls.ts";
import { GuestString } from "../std/guest-string.ts";
import { withAllocator } from "../std/string.ts";
import {
  createStandardBuffer,
  FILE_BUFFER_SIZE,
  fileBehind,
  fileBuffer,
  openFile,
  standardBuffer,
} from "./file-buffer.ts";
import { Format, IOS_SIZE, Ios, State } from "./ios.ts";
import { inputSentryMembers, istreamMembers } from "./istream.ts";
import { ostreamMembers, outputSentryMembers } from "./ostream.ts";
import { OpenMode, streamBuffer, swapBytes, withTraits } from "./stream-buffer.ts";
import { StreamClass } from "./stream-class.ts";
import { moveStringBuffer, STRING_BUFFER_SIZE, stringBuffer } from "./string-buffer.ts";

/** Each is a vtable pointer, and an `istream` also has its `gcount`. */
const SIZES = { output: 8, input: 16, both: 24 };

const ostream = new StreamClass(withTraits("basic_ostream"), { size: SIZES.output, members: ostreamMembers });
const istream = new StreamClass(withTraits("basic_istream"), { size: SIZES.input, members: istreamMembers });
const iostream = new StreamClass(withTraits("basic_iostream"), {
  size: SIZES.both,
  bases: [istream, ostream],
});

function stringStream(name: string, base: StreamClass): StreamClass {
  const size = base.iosOffset;
  const members: Members = {
    "operator=(OS5_)": returningThis([ptr], (guest, self, other) => {
      Ios.of(guest, self).swap(Ios.of(guest, other), IOS_SIZE);
      if (base !== ostream) swapBytes(guest, self + 8, other + 8, 8);
      return moveStringBuffer(guest, self + size, other + size);
    }),
  };
  return new StreamClass(withAllocator(name), {
    size,
    bases: [base],
    buffer: { kind: stringBuffer, size: STRING_BUFFER_SIZE },
    members,
  });
}

function fileStream(name: string, base: StreamClass, impliedMode: number): StreamClass {
  const size = base.iosOffset;
  const open = (pathOf: (guest: Guest, argument: Address) => Address): HostFunction =>
    hostFunction([ptr, ptr, uint], none, function* (guest, self, path, mode) {
      const opened = yield* openFile(guest, self + size, pathOf(guest, path), mode | impliedMode);
      const ios = Ios.of(guest, self);
      yield* ios.clear(opened === 0 ? ios.state | State.fail : 0) ?? [];
    });
  const members: Members = {
    "open(PKcj)": open((_guest, path) => path),
    "open(RKNS_12basic_stringIcS2_NS_9allocatorIcEEEEj)": open(
      (guest, path) => new GuestString(guest, path).data,
    ),
  };
  return new StreamClass(withTraits(name), {
    size,
    bases: [base],
    buffer: { kind: fileBuffer, size: FILE_BUFFER_SIZE },
    members,
  });
}

const standardStreams = guestState((guest) => {
  const create = (
    kind: StreamClass,
    which: Parameters<typeof standardStream>[1],
    tie = 0,
    flags = 0,
  ): Address => {
    const address = guest.heap.allocate(kind.iosOffset + IOS_SIZE);
    const mode = kind === istream ? OpenMode.in : OpenMode.out;
    const ios = kind.construct(
      guest,
      address,
      createStandardBuffer(guest, standardStream(guest, which), mode),
    );
    ios.tie = tie;
    ios.flags |= flags;
    return address;
  };
  const cout = create(ostream, "output");
  return {
    cout,
    cin: create(istream, "input", cout),
    cerr: create(ostream, "error", cout, Format.unitBuffer),
    clog: create(ostream, "error"),
  };
});

/** `<iostream>`, `<sstream>` and `<fstream>`. */
export const streamsHeader: Exports = Object.assign(
  {},
  ...[
    ...[streamBuffer, stringBuffer, fileBuffer, standardBuffer, ostream, istream, iostream],
    stringStream("basic_ostringstream", ostream),
    stringStream("basic_istringstream", istream),
    stringStream("basic_stringstream", iostream),
    fileStream("basic_ofstream", ostream, OpenMode.out),
    fileStream("basic_ifstream", istream, OpenMode.in),
  ].map(({ exports }) => exports),
  // For `std::print`.
  libcxxStd.define({
    "__is_posix_terminal(P7__sFILE)": hostFunction([ptr], int, function* (guest, file) {
      return yield* callSystem(
        guest,
        "isatty",
        [int],
        int,
        yield* callSystem(guest, "fileno", [ptr], int, file),
      );
    }),
    "__get_ostream_file(RNS_13basic_ostreamIcNS_11char_traitsIcEEEE)": hostFunction(
      [ptr],
      ptr,
      (guest, stream) => fileBehind(Ios.of(guest, stream).buffer),
    ),
  }),
  withTraits("basic_ostream").nested("sentry").define(outputSentryMembers),
  withTraits("basic_istream").nested("sentry").define(inputSentryMembers),
  ...(["cin", "cout", "cerr", "clog"] as const).map((name) =>
    libcxxStd.define({ [name]: hostSymbol((guest) => standardStreams(guest)[name]) }),
  ),
);
