// `any Error` is one reference: to an `NSError`, or to a box that holds a Swift error and can become one.
import {
  type Address,
  type ClassModel,
  type Exports,
  foundation,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  id,
  long,
  method,
  named,
  none,
  objcRuntime,
  ptr,
  uint8,
  unmodelled,
} from "@premain/phase/guest";
import { pair, swiftFunction, writeWords } from "../abi/convention.ts";
import { Kind, kindOf, type Type } from "../abi/layout.ts";
import type { TypedValue } from "../metadata/existentials.ts";
import { typeName } from "../metadata/names.ts";
import { typeOfObject } from "../metadata/structural.ts";
import { layoutOf } from "../metadata/type-layout.ts";
import { copyValue, destroyValue, enumCase, moveValue } from "../metadata/values.ts";
import { release, retain } from "../objects/references.ts";
import { inheritsFrom } from "../protocols/system-conformances.ts";
import { systemWitnessTable } from "../protocols/system-tables.ts";
import { askWitness, findWitness } from "../protocols/witnesses.ts";
import { makeString, NIL_STRING, string, takeText } from "../stdlib/string-storage.ts";
import { withObject } from "./bridging.ts";

const BOX_CLASS = "__SwiftNativeNSError";
const ERROR = "Swift.Error";

interface Boxed extends TypedValue {
  readonly table: Address;
  /** It has been given its domain, code and user info. */
  isBridged: boolean;
}

const boxes = guestState(() => new Map<Address, Boxed>());

/** The caller initializes the value. */
function allocateError(guest: Guest, type: Type, table: Address): { box: Address; value: Address } {
  const objc = objcRuntime(guest);
  const box = objc.createInstance(objc.getClass(BOX_CLASS));
  const value = guest.heap.allocate(Math.max(layoutOf(guest, type).size, 1));
  boxes(guest).set(box, { type, value, table, isBridged: false });
  return { box, value };
}

/** The caller owns the result. */
export function* boxError(guest: Guest, { type, value }: TypedValue, table: Address): GuestTask<Address> {
  if (inheritsFrom(guest, type, "NSError")) return retain(guest, guest.memory.pointer(value));
  const allocated = allocateError(guest, type, table);
  yield* copyValue(guest, type, allocated.value, value);
  return allocated.box;
}

/** The Swift error that an object holds, if it is a box. */
export function boxedError(guest: Guest, object: Address): TypedValue | undefined {
  return boxes(guest).get(object);
}

export function withError<T>(
  guest: Guest,
  error: Address,
  use: (thrown: TypedValue) => GuestTask<T>,
): GuestTask<T> {
  const boxed = boxedError(guest, error);
  return boxed ? use(boxed) : withObject(guest, error, use);
}

/** Each getter of `LocalizedError`, and the key that it fills. */
const LOCALIZED: Readonly<Record<string, string>> = {
  errorDescription: "NSLocalizedDescription",
  failureReason: "NSLocalizedFailureReason",
  recoverySuggestion: "NSLocalizedRecoverySuggestion",
  helpAnchor: "NSHelpAnchor",
};
const localizedGetter = (name: string, scope: string): string =>
  `$s10Foundation14LocalizedErrorP${scope}${name.length}${name}SSSgvg`;

function* defaultUserInfo(guest: Guest, error: TypedValue): GuestTask<Address> {
  const custom = "$s10Foundation13CustomNSErrorP13errorUserInfoSDySSypGvgTq";
  if (yield* findWitness(guest, error.type, "Foundation.CustomNSError", custom))
    unmodelled("the user info of a CustomNSError");
  const entries: [string, Address][] = [];
  for (const [name, key] of Object.entries(LOCALIZED)) {
    const text = yield* askWitness(
      guest,
      error,
      "Foundation.LocalizedError",
      `${localizedGetter(name, "")}Tq`,
      string,
    );
    if (text?.object) entries.push([key, foundation(guest).string(yield* takeText(guest, text))]);
  }
  return retain(guest, yield* foundation(guest).dictionary(entries));
}

/** Gives the same reference, which can now be used as an `NSError`. */
export function* asNSError(guest: Guest, error: Address): GuestTask<Address> {
  const boxed = boxes(guest).get(error);
  if (!boxed || boxed.isBridged) return error;
  if (inheritsFrom(guest, boxed.type, "NSError")) return guest.memory.pointer(boxed.value);
  const domain = yield* askWitness(guest, boxed, ERROR, "$ss5ErrorP7_domainSSvgTq", string);
  const code = yield* askWitness(guest, boxed, ERROR, "$ss5ErrorP5_codeSivgTq", long);
  const userInfo = yield* askWitness(guest, boxed, ERROR, "$ss5ErrorP9_userInfoyXlSgvgTq", id);
  if (!domain || code === undefined || userInfo === undefined)
    unmodelled(`${typeName(guest, boxed.type, true)} as an NSError`);
  const name = foundation(guest).string(yield* takeText(guest, domain));
  yield* objcRuntime(guest).send(
    error,
    "initWithDomain:code:userInfo:",
    [id, long, id],
    id,
    name,
    code,
    userInfo,
  );
  boxed.isBridged = true;
  yield* release(guest, userInfo);
  return error;
}

export const errorClass: ClassModel = {
  name: BOX_CLASS,
  superclass: "NSError",
  methods: () => ({
    "-dealloc": method([], none, function* (guest, self) {
      const boxed = boxes(guest).get(self);
      boxes(guest).delete(self);
      if (boxed) yield* destroyValue(guest, boxed.type, boxed.value);
      guest.heap.free(boxed?.value ?? 0);
      yield* objcRuntime(guest).sendSuper(self, BOX_CLASS, "dealloc", [], none);
    }),
  }),
};

export const errorFunctions: Exports = {
  swift_allocError: hostFunction(
    [ptr, ptr, ptr, uint8],
    pair,
    function* (guest, type, table, initial, takes) {
      const { box, value } = allocateError(guest, type, table);
      if (initial !== 0) yield* (takes & 1 ? moveValue : copyValue)(guest, type, value, initial);
      return { first: box, second: value };
    },
  ),
  swift_deallocError: hostFunction([ptr], none, (guest, box) => {
    guest.heap.free(boxes(guest).get(box)?.value ?? 0);
    boxes(guest).delete(box);
    return release(guest, box);
  }),
  swift_getErrorValue: hostFunction([ptr, ptr, ptr], none, (guest, error, scratch, result) => {
    const boxed = boxes(guest).get(error);
    if (boxed) return writeWords(guest, result, [boxed.value, boxed.type, boxed.table]);
    guest.memory.setPointer(scratch, error);
    writeWords(guest, result, [scratch, typeOfObject(guest, error), systemWitnessTable(guest, ERROR)]);
  }),
  // It exists for a debugger to break on.
  swift_willThrow: hostFunction([], none, () => {}),

  $ss5ErrorPsE7_domainSSvg: hostFunction([ptr], string, (guest, type) =>
    makeString(guest, typeName(guest, type, true)),
  ),
  $ss5ErrorPsE5_codeSivg: swiftFunction([ptr], long, (guest, { self }, type) =>
    kindOf(guest, type) === Kind.enum ? enumCase(guest, type, self) : 1,
  ),
  $ss5ErrorPsE9_userInfoyXlSgvg: swiftFunction([ptr], id, (guest, { self }, type) =>
    defaultUserInfo(guest, { type, value: self }),
  ),
  $ss5ErrorPsE19_getEmbeddedNSErroryXlSgyF: swiftFunction([ptr], id, (guest, { self }, type) =>
    embeddedError(guest, self, type),
  ),
  $ss24_getErrorEmbeddedNSErroryyXlSgxs0B0RzlF: hostFunction([ptr, ptr], id, function* (guest, value, type) {
    const embedded = yield* askWitness(
      guest,
      { type, value },
      ERROR,
      "$ss5ErrorP19_getEmbeddedNSErroryXlSgyFTq",
      id,
    );
    return embedded ?? embeddedError(guest, value, type);
  }),
  ...named(
    Object.keys(LOCALIZED)
      .map((name) => localizedGetter(name, "AAE"))
      .join(" "),
    hostFunction([], string, () => NIL_STRING),
  ),

  $s10Foundation22_convertErrorToNSErrorySo0E0Cs0C0_pF: hostFunction([id], id, function* (guest, error) {
    return retain(guest, yield* asNSError(guest, error));
  }),
  $s10Foundation22_convertNSErrorToErrorys0E0_pSo0C0CSgF: hostFunction([id], id, (guest, error) =>
    retain(guest, error || unmodelled("the Swift error that stands for a nil NSError")),
  ),
  $ss5ErrorP10FoundationE20localizedDescriptionSSvg: swiftFunction(
    [ptr, ptr],
    string,
    function* (guest, { self }, type, table) {
      const error = yield* boxError(guest, { type, value: self }, table);
      const description = yield* objcRuntime(guest).send(
        yield* asNSError(guest, error),
        "localizedDescription",
        [],
        id,
      );
      const text = yield* foundation(guest).textOf(description);
      yield* release(guest, error);
      return makeString(guest, text);
    },
  ),
};

function embeddedError(guest: Guest, value: Address, type: Type): Address {
  return inheritsFrom(guest, type, "NSError") ? retain(guest, guest.memory.pointer(value)) : 0;
}
