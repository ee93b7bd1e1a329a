import { type CType, type HostFunction, id, none } from "@premain/phase/guest";
import { tableOf } from "./part.ts";

// A model passes every pointer alike. Swizzlers compare type encodings, and `NSInvocation` retains what they call an
// object, so these tables give the encodings that Apple's headers declare.

function byName(groups: Readonly<Record<string, string>>): ReadonlyMap<string, string> {
  const table = tableOf(Object.entries(groups), ([encoding, names]) =>
    tableOf(names.split(/\s+/), (name) => ({ [name]: encoding })),
  );
  return new Map(Object.entries(table));
}

/** What an untyped pointer points to, by its label in the selector. */
const POINTERS = byName({
  "^{_NSZone=}": "allocWithZone copyWithZone mutableCopyWithZone",
  "^@": `error errorDescription intoString returningResponse getObjects andKeys objects validateValue startDate
    getResourceValue inputStream outputStream loadAndReturnError checkResourceIsReachableAndReturnError
    readDataToEndOfFileAndReturnError synchronizeAndReturnError closeAndReturnError`,
  "r^@":
    "initWithObjects arrayWithObjects setWithObjects orderedSetWithObjects dictionaryWithObjects forKeys",
  "r^v": "initWithBytes dataWithBytes valueWithBytes value valueWithPointer appendBytes withBytes",
  "^{_NSRange=QQ}": "effectiveRange longestEffectiveRange remainingRange",
  "^{?=Q^@^Q[5Q]}": "countByEnumeratingWithState",
  "*": "arguments getCString getFileSystemRepresentation read",
  "r*": "write encodeBytes stringWithFileSystemRepresentation",
  "^S": "getCharacters initWithCharactersNoCopy",
  "r^S": "initWithCharacters stringWithCharacters",
  "^?": "sortedArrayUsingFunction sortUsingFunction",
  "^B": "isDirectory",
  "^i": "scanInt",
  "^I": "scanHexInt",
  "^q": "scanInteger scanLongLong",
  "^Q": `scanUnsignedLongLong scanHexLongLong usedLength usedEncoding returnedLength format getIndexes getOffset
    seekToEndReturningOffset`,
  "r^Q": "initWithIndexes indexPathWithIndexes",
  Q: "readDataUpToLength seekToOffset truncateAtOffset",
  "^f": "scanFloat",
  "^d": "scanDouble interval",
  "@": "valueWithNonretainedObject writeData",
});

/** Arguments that a model takes as another type of the same size, or ignores. */
const ARGUMENTS = byName({
  "^{_NSZone=}": "allocWithZone copyWithZone",
  "^v": "context",
  "#": "decodeObjectOfClass",
  ":": "methodSignatureForSelector",
  "@?": "setCompletionBlock",
  Q: "setMinimumIntegerDigits setMinimumFractionDigits setMaximumFractionDigits setMinimumSignificantDigits setMaximumSignificantDigits",
});

/** Likewise for results, by selector. */
const RESULTS = byName({
  v: `cancel wait lockWhenCondition: finishEncoding forwardInvocation: scheduleInRunLoop:forMode: setDelegateQueue:
    seekToFileOffset: synchronizeFile truncateFileAtOffset: closeFile writeData:`,
  "#": "class superclass classForKeyedUnarchiver",
  "@": "nonretainedObjectValue",
  "@?": "completionBlock",
  "r^v": "bytes",
  Q: `offsetInFile seekToEndOfFile minimumIntegerDigits minimumFractionDigits maximumFractionDigits
    minimumSignificantDigits maximumSignificantDigits`,
});

function encodedAs(encoding: string | undefined, type: CType<unknown>): CType<unknown> {
  return encoding === undefined ? type : encoding === "v" ? none : { ...type, encoding };
}

/** A method with its declared types. One that ignores its last arguments still declares one for each colon. */
export function withDeclaredSignature(
  name: string,
  { parameters, returns, body }: HostFunction,
): HostFunction {
  const selector = name.slice(1);
  const labels = selector.split(":").slice(0, -1);
  const declared = [...parameters];
  for (const [index, label] of labels.entries()) {
    const type = parameters[index + 2] ?? id;
    const table = type.encoding === "^v" ? POINTERS : ARGUMENTS;
    // An expression's context is a dictionary.
    declared[index + 2] = selector.startsWith("expression") ? type : encodedAs(table.get(label), type);
  }
  const isPadded = declared.length > parameters.length;
  return {
    kind: "function",
    parameters: declared,
    returns: encodedAs(RESULTS.get(selector), returns),
    body: isPadded ? (guest, ...args) => body(guest, ...args.slice(0, parameters.length)) : body,
  };
}
