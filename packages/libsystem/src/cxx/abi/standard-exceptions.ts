import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  type HostFunction,
  hostFunction,
  none,
  ptr,
} from "@premain/phase/guest";
import { type ByteString, constantText, toBytes } from "../../text.ts";
import { CxxClass } from "./classes.ts";
import { exceptionRuntime } from "./exceptions.ts";
import { type Members, returningThis, type Scope, std } from "./mangling.ts";

export const WHAT = "what() const";

/** A message is shared by an exception's copies. Before it come its length, its capacity and their number less one. */
const MESSAGE = 8;
const MESSAGE_HEADER = 24;
const EXTRA_OWNERS = -8;
/** Enough for the largest that the library throws itself. */
const EXCEPTION_OBJECT_SIZE = 48;

export function setMessage({ heap, memory }: Guest, self: Address, text: Uint8Array): void {
  const header = heap.allocate(MESSAGE_HEADER + text.length + 1);
  memory.setPointer(header, text.length);
  memory.setPointer(header + 8, text.length);
  memory.write(header + MESSAGE_HEADER, text);
  memory.setPointer(self + MESSAGE, header + MESSAGE_HEADER);
}

function shareMessage({ memory }: Guest, self: Address, other: Address): void {
  const message = memory.pointer(other + MESSAGE);
  memory.setU32(message + EXTRA_OWNERS, memory.i32(message + EXTRA_OWNERS) + 1);
  memory.setPointer(self + MESSAGE, message);
}

function releaseMessage({ heap, memory }: Guest, message: Address): void {
  const others = memory.i32(message + EXTRA_OWNERS);
  if (others === 0) heap.free(message - MESSAGE_HEADER);
  else memory.setU32(message + EXTRA_OWNERS, others - 1);
}

/** A class whose `what` always gives the same text. */
export function fixedException(scope: Scope, base: CxxClass | undefined, text: string): CxxClass {
  const members: Members = {
    [WHAT]: hostFunction([], ptr, (guest) => constantText(guest, text)),
    "constructor()": returningThis([], (guest, self) => definition.install(guest, self)),
  };
  const definition: CxxClass = new CxxClass(scope, { base, members, virtuals: base ? [] : [WHAT] });
  return definition;
}

export const exception: CxxClass = fixedException(std.nested("exception"), undefined, "std::exception");

function messageException(name: string): CxxClass {
  const definition: CxxClass = new CxxClass(std.nested(name), {
    base: exception,
    destroy: (guest, self) => releaseMessage(guest, guest.memory.pointer(self + MESSAGE)),
    members: {
      [WHAT]: hostFunction([ptr], ptr, ({ memory }, self) => memory.pointer(self + MESSAGE)),
      "constructor(PKc)": returningThis([ptr], (guest, self, text) =>
        setMessage(guest, definition.install(guest, self), guest.memory.cStringBytes(text)),
      ),
      "constructor(RKS_)": returningThis([ptr], (guest, self, other) =>
        shareMessage(guest, definition.install(guest, self), other),
      ),
      "operator=(RKS_)": returningThis([ptr], (guest, self, other) => {
        const previous = guest.memory.pointer(self + MESSAGE);
        shareMessage(guest, self, other);
        releaseMessage(guest, previous);
      }),
    },
  });
  return definition;
}

const derived = (name: string, base: CxxClass): CxxClass => new CxxClass(std.nested(name), { base });

export const logicError: CxxClass = messageException("logic_error");
export const runtimeError: CxxClass = messageException("runtime_error");
export const invalidArgument: CxxClass = derived("invalid_argument", logicError);
export const lengthError: CxxClass = derived("length_error", logicError);
export const outOfRange: CxxClass = derived("out_of_range", logicError);
const overflowError = derived("overflow_error", runtimeError);
export const badAlloc: CxxClass = fixedException(std.nested("bad_alloc"), exception, "std::bad_alloc");
export const badCast: CxxClass = fixedException(std.nested("bad_cast"), exception, "std::bad_cast");
const badTypeid = fixedException(std.nested("bad_typeid"), exception, "std::bad_typeid");
const badArrayLength = fixedException(std.nested("bad_array_new_length"), badAlloc, "bad_array_new_length");

/** Makes an exception object, as yet with no references. */
export function makeStandard(guest: Guest, kind: CxxClass, message?: ByteString): Address {
  const object = kind.install(guest, guest.heap.allocate(EXCEPTION_OBJECT_SIZE));
  if (message !== undefined) setMessage(guest, object, toBytes(message));
  return exceptionRuntime(guest).adopt(object, kind.typeInfo(guest), () => kind.destroy(guest, object))
    .object;
}

export function throwMade(guest: Guest, object: Address): GuestTask<never> {
  const runtime = exceptionRuntime(guest);
  return runtime.throw(runtime.objectAt(object));
}

/** `message` is for the classes that derive from `logic_error` and `runtime_error`. */
export function throwStandard(guest: Guest, kind: CxxClass, message?: ByteString): GuestTask<never> {
  return throwMade(guest, makeStandard(guest, kind, message));
}

const thrower = (kind: CxxClass): HostFunction =>
  hostFunction([], none, (guest) => throwStandard(guest, kind));

/** `<stdexcept>`, and the exception classes of `<exception>`, `<new>` and `<typeinfo>`. */
export const standardExceptionsHeader: Exports = Object.assign(
  {
    __cxa_bad_cast: thrower(badCast),
    __cxa_bad_typeid: thrower(badTypeid),
    __cxa_throw_bad_array_new_length: thrower(badArrayLength),
  },
  std.define({ "__throw_bad_alloc()": thrower(badAlloc) }),
  ...[
    ...[exception, badAlloc, badCast, badTypeid, badArrayLength],
    fixedException(std.nested("bad_exception"), exception, "std::bad_exception"),
    ...[logicError, invalidArgument, lengthError, outOfRange, derived("domain_error", logicError)],
    ...[
      runtimeError,
      overflowError,
      derived("range_error", runtimeError),
      derived("underflow_error", runtimeError),
    ],
  ].map((kind) => kind.exports),
);
