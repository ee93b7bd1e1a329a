// Which handler takes which exception: the standard's [except.handle].
import { type Address, type Guest, unmodelled } from "@premain/phase/guest";
import { TypeInfo } from "./classes.ts";
import { fundamentalType, isKind, isSameType, nameOf, upcast } from "./type-info.ts";

/** The flags of a pointer's `type_info`. */
const Pointee = { const: 1, qualifiers: 7, incomplete: 0x18, noexcept: 0x60 } as const;
const FLAGS = 16;
const POINTEE = 24;
const MEMBER_OF = 32;
const NESTING_LIMIT = 64;

function isPointer(guest: Guest, type: Address): boolean {
  return isKind(guest, type, TypeInfo.pointer);
}

/** Whether one pointer type becomes another by gaining qualifiers, at any depth, or by losing `noexcept`. */
function convertsByQualifiers(guest: Guest, from: Address, to: Address, depth = 0): boolean {
  const { memory } = guest;
  const isMember = isKind(guest, to, TypeInfo.memberPointer);
  if (memory.pointer(from) !== memory.pointer(to) || !(isMember || isPointer(guest, to))) return false;
  if (isMember && !isSameType(guest, memory.pointer(from + MEMBER_OF), memory.pointer(to + MEMBER_OF)))
    return false;
  if (!keepsQualifiers(guest, from, to) || depth > NESTING_LIMIT) return false;
  const [fromPointee, toPointee] = [memory.pointer(from + POINTEE), memory.pointer(to + POINTEE)];
  const flags = memory.u32(to + FLAGS);
  // Each image has a `type_info` of its own for a type that is incomplete there.
  const byName = ((flags | memory.u32(from + FLAGS)) & Pointee.incomplete) !== 0;
  if (
    byName
      ? nameOf(guest, fromPointee) === nameOf(guest, toPointee)
      : isSameType(guest, fromPointee, toPointee)
  )
    return true;
  return (flags & Pointee.const) !== 0 && convertsByQualifiers(guest, fromPointee, toPointee, depth + 1);
}

function keepsQualifiers({ memory }: Guest, from: Address, to: Address): boolean {
  const [had, has] = [memory.u32(from + FLAGS), memory.u32(to + FLAGS)];
  return (had & ~has & Pointee.qualifiers) === 0 && (has & ~had & Pointee.noexcept) === 0;
}

function matchPointer(guest: Guest, handler: Address, thrown: Address, object: Address): Address | undefined {
  const { memory } = guest;
  if (isSameType(guest, thrown, fundamentalType(guest, "Dn"))) return 0;
  if (!isPointer(guest, thrown) || !keepsQualifiers(guest, thrown, handler)) return undefined;
  const value = memory.pointer(object);
  if (convertsByQualifiers(guest, thrown, handler)) return value;
  const [from, to] = [memory.pointer(thrown + POINTEE), memory.pointer(handler + POINTEE)];
  if (isSameType(guest, to, fundamentalType(guest, "v")))
    return isKind(guest, from, TypeInfo.function) ? undefined : value;
  return upcast(guest, value, from, to);
}

/** What the handler is given, if it takes the exception: the address of the object, or a pointer's value. */
export function matchHandler(
  guest: Guest,
  handler: Address,
  thrown: Address,
  object: Address,
): Address | undefined {
  if (isPointer(guest, handler)) return matchPointer(guest, handler, thrown, object);
  if (!isKind(guest, handler, TypeInfo.memberPointer)) return upcast(guest, object, thrown, handler);
  if (isSameType(guest, thrown, fundamentalType(guest, "Dn")))
    unmodelled("catching nullptr as a pointer to a member");
  return convertsByQualifiers(guest, thrown, handler) ? object : undefined;
}
