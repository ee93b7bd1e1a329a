// The program's own structs, enums and classes whose metadata is made or finished at run time.
import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  guestState,
  hostFunction,
  loader,
  ptr,
  sizeT,
} from "@premain/phase/guest";
import { entries, pair, readWords, writeWords } from "../abi/convention.ts";
import {
  argumentsOffset,
  ClassDescriptor,
  genericPattern,
  genericSignature,
  indirectable,
  relative,
  trailingParts,
} from "../abi/descriptors.ts";
import {
  ClassField,
  descriptorOf,
  isSwiftClass,
  PREFIX_SIZE,
  Prefix,
  type Type,
  ValueField,
} from "../abi/layout.ts";
import { joinClassPair } from "../objects/root-class.ts";
import { completed, completeLater, exclusively, respond } from "./completion.ts";
import { qualifiedName } from "./names.ts";
import { typeOfClass, unique } from "./structural.ts";

const Pattern = { instantiate: 0, complete: 4, flags: 8, witnesses: 12, valueParts: 16 } as const;
const ClassPattern = { destroy: 12, ivarDestroyer: 16, flags: 20, dataWords: 24, parts: 32 } as const;
const PatternFlag = { extraData: 1, immediateMembers: 1 << 31 } as const;
const COMPLETION_CONTEXT_SIZE = 32;

/** By descriptor and type arguments. */
const instances = guestState(() => new Map<string, Type>());

/** A completion function gives the type that it waits for, or nil. */
function completeWith(guest: Guest, type: Type, completion: Address, pattern = 0, done?: () => void): void {
  if (completion === 0) return;
  const context = guest.heap.allocate(COMPLETION_CONTEXT_SIZE);
  completeLater(guest, type, function* () {
    if ((yield* guest.call(completion, [ptr, ptr, ptr], ptr, type, context, pattern)) !== 0) return false;
    guest.heap.free(context);
    done?.();
    return true;
  });
}

function* genericInstance(guest: Guest, descriptor: Address, args: Address): GuestTask<Type> {
  const typeCount = genericSignature(guest, descriptor)?.keys.filter(Boolean).length ?? 0;
  const key = `${descriptor} ${readWords(guest, args, typeCount)}`;
  let type = instances(guest).get(key);
  if (type === undefined) {
    const pattern = genericPattern(guest, descriptor);
    const instantiate = relative(guest, pattern + Pattern.instantiate);
    type = yield* guest.call(instantiate, [ptr, ptr, ptr], ptr, descriptor, args, pattern);
    instances(guest).set(key, type);
    completeWith(guest, type, relative(guest, pattern + Pattern.complete), pattern);
  }
  return type;
}

function singleton(guest: Guest, descriptor: Address, record: Address): Type {
  return unique(guest, `singleton ${descriptor}`, () => {
    const type = relative(guest, record + 4);
    completeWith(guest, type, relative(guest, record + 8), 0, () =>
      guest.memory.setPointer(relative(guest, record), type),
    );
    return type;
  });
}

/** libobjc may hand out a class before Swift has laid its instances out. */
function* finishedTypeOfClass(guest: Guest, cls: Address): GuestTask<Type> {
  if (cls === 0 || !isSwiftClass(guest, cls)) return typeOfClass(guest, cls);
  const descriptor = descriptorOf(guest, cls);
  const record = descriptor && trailingParts(guest, descriptor).singleton;
  return record ? yield* completed(guest, singleton(guest, descriptor, record)) : cls;
}

/** A part of a pattern: where its bytes are, and their offset and size in words. */
function readPart(guest: Guest, part: Address): { from: Address; offset: number; size: number } {
  return {
    from: relative(guest, part),
    offset: 8 * guest.memory.u16(part + 4),
    size: 8 * guest.memory.u16(part + 6),
  };
}

function copyPart(guest: Guest, part: Address, to: Address): void {
  const { from, offset, size } = readPart(guest, part);
  guest.memory.copy(to + offset, from, size);
}

function installArguments(guest: Guest, type: Type, descriptor: Address, args: Address): Type {
  const count = genericSignature(guest, descriptor)?.argumentCount ?? 0;
  guest.memory.copy(type + argumentsOffset(guest, descriptor), args, count * 8);
  return type;
}

function allocateValueMetadata(
  guest: Guest,
  descriptor: Address,
  args: Address,
  pattern: Address,
  extraSize: number,
): Type {
  const type = guest.heap.allocate(PREFIX_SIZE + ValueField.arguments + extraSize) + PREFIX_SIZE;
  const flags = guest.memory.u32(pattern + Pattern.flags);
  if (flags & PatternFlag.extraData)
    copyPart(guest, pattern + Pattern.valueParts, type + ValueField.arguments);
  writeWords(guest, type + Prefix.witnesses, [
    indirectable(guest, pattern + Pattern.witnesses),
    flags >>> 21,
    descriptor,
  ]);
  return installArguments(guest, type, descriptor, args);
}

function allocateClassMetadata(guest: Guest, descriptor: Address, args: Address, pattern: Address): Type {
  const { memory } = guest;
  // This stops at a class whose bounds depend on another library.
  trailingParts(guest, descriptor);
  const size = 8 * memory.u32(descriptor + ClassDescriptor.positiveWords);
  // The extra data is what Objective-C needs: the class's own, a metaclass, and the metaclass's.
  const extra = readPart(guest, pattern + ClassPattern.parts);
  const type = guest.heap.allocate(PREFIX_SIZE + size + extra.offset + extra.size) + PREFIX_SIZE;
  copyPart(guest, pattern + ClassPattern.parts, type + size);
  if (memory.u32(pattern + Pattern.flags) & PatternFlag.immediateMembers)
    copyPart(guest, pattern + ClassPattern.parts + 8, type + argumentsOffset(guest, descriptor));
  const [data, metaclass, metaclassData] = entries(pattern + ClassPattern.dataWords, 3, 2).map(
    (field) => type + size + 8 * memory.u16(field),
  );
  joinClassPair(guest, type, data, metaclass, metaclassData);
  const witnesses = loader(guest).systemSymbol("$sBoWV");
  writeWords(guest, type + Prefix.destroy, [relative(guest, pattern + ClassPattern.destroy), witnesses]);
  memory.setU32(type + ClassField.flags, memory.u32(pattern + ClassPattern.flags));
  memory.setU32(type + ClassField.classSize, PREFIX_SIZE + size);
  memory.setU32(type + ClassField.addressPoint, PREFIX_SIZE);
  writeWords(guest, type + ClassField.descriptor, [
    descriptor,
    relative(guest, pattern + ClassPattern.ivarDestroyer),
  ]);
  return installArguments(guest, type, descriptor, args);
}

export const nominalFunctions: Exports = {
  swift_checkMetadataState: hostFunction([sizeT, ptr], pair, respond),
  swift_getGenericMetadata: hostFunction(
    [sizeT, ptr, ptr],
    pair,
    function* (guest, request, args, descriptor) {
      return yield* respond(
        guest,
        request,
        yield* exclusively(guest, genericInstance(guest, descriptor, args)),
      );
    },
  ),
  swift_getSingletonMetadata: hostFunction([sizeT, ptr], pair, (guest, request, descriptor) =>
    respond(guest, request, singleton(guest, descriptor, trailingParts(guest, descriptor).singleton ?? 0)),
  ),
  // Each image that uses a C type has metadata for it, and the first to ask wins.
  swift_getForeignTypeMetadata: hostFunction([sizeT, ptr], pair, (guest, request, candidate) => {
    const descriptor = descriptorOf(guest, candidate);
    const type = unique(guest, `foreign ${qualifiedName(guest, descriptor)}`, () => {
      const { foreign } = trailingParts(guest, descriptor);
      completeWith(guest, candidate, foreign ? relative(guest, foreign) : 0);
      return candidate;
    });
    return respond(guest, request, type);
  }),
  swift_getObjCClassMetadata: hostFunction([ptr], ptr, finishedTypeOfClass),
  swift_allocateGenericValueMetadata: hostFunction([ptr, ptr, ptr, sizeT], ptr, allocateValueMetadata),
  swift_allocateGenericClassMetadata: hostFunction([ptr, ptr, ptr], ptr, allocateClassMetadata),
};
