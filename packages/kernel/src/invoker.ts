import type { Guest, HostFunction } from "@premain/phase/guest";
import { layOut, type Marshaller } from "./calling-convention.ts";

/** Reads a host function's arguments and calls its body. */
export type Invoker = () => unknown;

export function createInvoker(
  guest: Guest,
  marshaller: Marshaller,
  { parameters, body }: HostFunction,
): Invoker {
  const { slots } = layOut(parameters);
  const [a, b, c] = slots;
  // Most functions take few arguments, and then need no array.
  switch (slots.length) {
    case 0:
      return () => body(guest);
    case 1:
      return () => body(guest, marshaller.readArgument(a));
    case 2:
      return () => body(guest, marshaller.readArgument(a), marshaller.readArgument(b));
    case 3:
      return () =>
        body(guest, marshaller.readArgument(a), marshaller.readArgument(b), marshaller.readArgument(c));
    default:
      return () => body(guest, ...slots.map((slot) => marshaller.readArgument(slot)));
  }
}
