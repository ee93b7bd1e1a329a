import type { Address, Guest, GuestTask } from "@premain/phase/guest";
import { adoptArray } from "../collections/array-storage.ts";
import { itemsOf } from "../collections/enumeration.ts";
import { mapEach } from "../support/messages.ts";
import { autorelease } from "../support/objects.ts";
import { newString, textOf } from "./string-storage.ts";

export function makeStrings(guest: Guest, texts: Iterable<string>): Address {
  return autorelease(
    guest,
    adoptArray(
      guest,
      Array.from(texts, (text) => newString(guest, text)),
    ),
  );
}

export function* textsOf(guest: Guest, collection: Address): GuestTask<string[]> {
  return yield* mapEach(yield* itemsOf(guest, collection), (string) => textOf(guest, string));
}
