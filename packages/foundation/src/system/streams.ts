import {
  type Address,
  bool,
  fileSystem,
  type Guest,
  type GuestTask,
  id,
  instanceState,
  long,
  type Methods,
  method,
  none,
  ptr,
  sizeT,
  stringConstants,
  uint,
  unmodelled,
} from "@premain/phase/guest";
import { copyDictionary, objectFor } from "../collections/dictionary-storage.ts";
import type { RunLoop } from "../concurrency/run-loop.ts";
import { loopOf } from "../concurrency/run-loop-objects.ts";
import { makeError } from "../runtime/error.ts";
import { makeString, textOf } from "../strings/string-storage.ts";
import { nsString, textFunction, textMethod } from "../strings/text-methods.ts";
import { storeOut, viewBytes, writeBytes } from "../support/buffers.ts";
import { send, tell, tellIfHandled } from "../support/messages.ts";
import { autorelease, isKind, newInstance, release, retain, withFactories } from "../support/objects.ts";
import { aliases, constant, type Part } from "../support/part.ts";
import { copied, delegateAccessors, delegateOf, properties, scalar, strong } from "../support/record.ts";
import { bytesOf, makeData, newData } from "../values/data-storage.ts";
import { changeFiles, pathOf, readLocation } from "./file-access.ts";

/** `NSStreamStatus` and `NSStreamEvent`. */
const Status = { notOpen: 0, open: 2, atEnd: 5, closed: 6, error: 7 } as const;
const Event = { openCompleted: 1, hasBytes: 2, hasSpace: 4, error: 8, end: 16 } as const;
const WRITTEN_DATA = "kCFStreamPropertyDataWritten";
const Errno = { noSuchFile: 2, networkDown: 50 } as const;

/** A stream is over `data`, over the file at `path`, or to `host`, which cannot be reached. */
const source = properties({
  data: strong,
  path: copied,
  host: copied,
  appends: scalar(bool, false),
  options: strong,
});
const progress = properties({
  streamStatus: scalar(sizeT, Status.notOpen),
  streamError: strong,
  position: scalar(sizeT, 0),
});
const scheduling = instanceState(() => ({ modes: new Map<RunLoop, Set<string>>() }));

function signal(guest: Guest, self: Address, event: number): void {
  for (const [loop, modes] of scheduling(guest, self).modes) {
    retain(guest, self);
    function* perform(): GuestTask {
      if (progress(guest, self).streamStatus !== Status.closed)
        yield* tellIfHandled(guest, delegateOf(guest, self) || self, "stream:handleEvent:", self, event);
    }
    loop.post({ perform, dispose: () => release(guest, self) }, modes);
  }
}

function* failStream(guest: Guest, self: Address, errno: number): GuestTask {
  yield* progress.assign(guest, self, {
    streamStatus: Status.error,
    streamError: yield* makeError(guest, "NSPOSIXErrorDomain", errno),
  });
  signal(guest, self, Event.error);
}

function* open(guest: Guest, self: Address): GuestTask {
  if (progress(guest, self).streamStatus !== Status.notOpen) return;
  const [{ path, host, appends }, isInput] = [source(guest, self), isKind(guest, self, "NSInputStream")];
  if (host !== 0) {
    if (!isInput) guest.work("network", 1, yield* textOf(guest, host));
    return yield* failStream(guest, self, Errno.networkDown);
  }
  if (path !== 0) {
    const name = yield* pathOf(guest, path);
    if (isInput)
      yield* source.assign(guest, self, { data: makeData(guest, yield* readLocation(guest, path)) });
    const isOpen = isInput
      ? source(guest, self).data !== 0
      : yield* changeFiles(guest, "saved", name, 0, (files) =>
          files.open(name, { write: true, create: true, truncate: !appends }).close(),
        );
    if (!isOpen) return yield* failStream(guest, self, Errno.noSuchFile);
  }
  yield* progress.assign(guest, self, { streamStatus: Status.open });
  signal(guest, self, Event.openCompleted);
  signal(guest, self, isInput ? Event.hasBytes : Event.hasSpace);
}

function isOpen(guest: Guest, self: Address): boolean {
  return progress(guest, self).streamStatus === Status.open;
}

function streamMethods(): Methods {
  const { "-streamStatus": streamStatus, "-streamError": streamError } = progress.getters();
  return {
    ...delegateAccessors(),
    "-streamStatus": streamStatus,
    "-streamError": streamError,
    "-open": method([], none, open),
    "-close": method([], none, function* (guest, self) {
      yield* progress.assign(guest, self, { streamStatus: Status.closed });
    }),
    "-scheduleInRunLoop:forMode:": textMethod([id, nsString], none, (guest, self, loop, mode) => {
      const { modes } = scheduling(guest, self);
      modes.set(loopOf(guest, loop), (modes.get(loopOf(guest, loop)) ?? new Set()).add(mode));
    }),
    "-removeFromRunLoop:forMode:": textMethod([id, nsString], none, (guest, self, loop, mode) => {
      const { modes } = scheduling(guest, self);
      if (modes.get(loopOf(guest, loop))?.delete(mode) && modes.get(loopOf(guest, loop))?.size === 0)
        modes.delete(loopOf(guest, loop));
    }),
    "-propertyForKey:": textMethod([nsString], id, function* (guest, self, key) {
      const { data, options } = source(guest, self);
      if (key === "kCFStreamPropertyFileCurrentOffset") unmodelled("a stream's file offset");
      return key === WRITTEN_DATA
        ? autorelease(guest, yield* send(guest, data, "copy"))
        : yield* objectFor(guest, options, key);
    }),
    // A socket's options never take effect, since it never connects.
    "-setProperty:forKey:": method([id, id], bool, function* (guest, self, value, key) {
      if (source(guest, self).host === 0) unmodelled("setting a property of a file or memory stream");
      const options = autorelease(guest, yield* copyDictionary(guest, source(guest, self).options, true));
      yield* tell(guest, options, "setValue:forKey:", value, key);
      return (yield* source.assign(guest, self, { options })) !== 0;
    }),
    "+getStreamsToHostWithName:port:inputStream:outputStream:": textMethod(
      [nsString, long, ptr, ptr],
      none,
      (guest, _cls, ...args) => connect(guest, ...args, autorelease),
    ),
  };
}

function* connect(
  guest: Guest,
  name: string,
  port: number,
  input: Address,
  output: Address,
  hand: (guest: Guest, stream: Address) => Address,
): GuestTask {
  for (const [className, out] of [
    ["NSInputStream", input],
    ["NSOutputStream", output],
  ] as const)
    if (out !== 0)
      storeOut(
        guest,
        id,
        out,
        hand(
          guest,
          yield* source.assign(guest, newInstance(guest, className), {
            host: makeString(guest, `${name}:${port}`),
          }),
        ),
      );
}

function inputMethods(): Methods {
  return withFactories("inputStream", ["WithData:", "WithFileAtPath:", "WithURL:"], {
    "-initWithData:": method([id], id, function* (guest, self, data) {
      return yield* source.assign(guest, self, { data: makeData(guest, yield* bytesOf(guest, data)) });
    }),
    ...aliases(
      "-initWithFileAtPath: -initWithURL:",
      method([id], id, (guest, self, path) => source.assign(guest, self, { path })),
    ),
    "-hasBytesAvailable": method([], bool, isOpen),
    "-getBuffer:length:": constant(bool, false),
    "-read:maxLength:": method([ptr, sizeT], long, function* (guest, self, buffer, limit) {
      const { position, streamStatus } = progress(guest, self);
      if (!isOpen(guest, self)) return streamStatus === Status.atEnd ? 0 : -1;
      const rest = (yield* bytesOf(guest, source(guest, self).data)).subarray(position);
      const count = Math.min(rest.length, limit);
      writeBytes(guest, buffer, rest.subarray(0, count));
      yield* progress.assign(guest, self, {
        position: position + count,
        streamStatus: count === rest.length ? Status.atEnd : Status.open,
      });
      signal(guest, self, count === rest.length ? Event.end : Event.hasBytes);
      return count;
    }),
  });
}

function appendToFile(guest: Guest, path: string, bytes: Uint8Array): void {
  const file = fileSystem(guest).open(path, { write: true });
  try {
    file.write(bytes, file.stat().size);
  } finally {
    file.close();
  }
  guest.work("file-write", bytes.length, path);
}

function outputMethods(): Methods {
  return withFactories("outputStream", ["ToMemory", "ToFileAtPath:append:", "WithURL:append:"], {
    "-initToMemory": method([], id, (guest, self) =>
      source.assign(guest, self, { data: autorelease(guest, newData(guest, new Uint8Array(), true)) }),
    ),
    ...aliases(
      "-initToFileAtPath:append: -initWithURL:append:",
      method([id, bool], id, (guest, self, path, appends) => source.assign(guest, self, { path, appends })),
    ),
    "-hasSpaceAvailable": method([], bool, isOpen),
    "-write:maxLength:": method([ptr, sizeT], long, function* (guest, self, buffer, length) {
      if (!isOpen(guest, self)) return -1;
      const [{ data }, path] = [source(guest, self), yield* pathOf(guest, source(guest, self).path)];
      if (data !== 0) yield* tell(guest, data, "appendBytes:length:", buffer, length);
      else if (
        !(yield* changeFiles(guest, "saved", path, 0, () =>
          appendToFile(guest, path, viewBytes(guest, buffer, length)),
        ))
      )
        return -1;
      signal(guest, self, Event.hasSpace);
      return length;
    }),
  });
}

export const streamsPart: Part = {
  classes: [
    { name: "NSStream", superclass: "NSObject", methods: streamMethods },
    { name: "NSInputStream", superclass: "NSStream", methods: inputMethods },
    { name: "NSOutputStream", superclass: "NSStream", methods: outputMethods },
  ],
  exports: {
    ...stringConstants({
      NSStreamDataWrittenToMemoryStreamKey: WRITTEN_DATA,
      NSStreamNetworkServiceType: "kCFStreamNetworkServiceType",
    }),
    ...stringConstants([
      "kCFStreamPropertyShouldCloseNativeSocket",
      "kCFStreamPropertySocketSecurityLevel",
      "kCFStreamSocketSecurityLevelNegotiatedSSL",
      "kCFStreamPropertySSLSettings",
    ]),
    CFStreamCreatePairWithSocketToHost: textFunction(
      [ptr, nsString, uint, ptr, ptr],
      none,
      (guest, _allocator, ...args) => connect(guest, ...args, (_guest, stream) => stream),
    ),
  },
};
