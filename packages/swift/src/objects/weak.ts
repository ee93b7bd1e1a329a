// Only the runtime looks inside a weak reference. Here it holds nil, a native object, whose memory it keeps with an
// unowned reference, or one more than the address of a cell that stands for an Objective-C object.
import {
  type Address,
  bool,
  type Exports,
  type Guest,
  guestState,
  hostFunction,
  none,
  objcRuntime,
  ptr,
} from "@premain/phase/guest";
import {
  abortDanglingUnowned,
  isDeiniting,
  isNative,
  releaseUnowned,
  retain,
  retainUnowned,
} from "./references.ts";

interface Cell {
  readonly object: Address;
  readonly load: () => Address;
}

const cells = guestState(() => new Map<number, Cell>());

function wordForCell(guest: Guest, cell: Cell): number {
  const word = guest.heap.allocate(8) + 1;
  cells(guest).set(word, cell);
  return word;
}

function wordFor(guest: Guest, object: Address): number {
  if (object !== 0 && !isNative(guest, object))
    return wordForCell(guest, { object, load: objcRuntime(guest).weak(object) });
  retainUnowned(guest, object);
  return object;
}

function copyOf(guest: Guest, location: Address): number {
  const word = guest.memory.pointer(location);
  const cell = cells(guest).get(word);
  return cell ? wordForCell(guest, cell) : wordFor(guest, word);
}

function destroy(guest: Guest, location: Address): void {
  const word = guest.memory.pointer(location);
  if (cells(guest).delete(word)) guest.heap.free(word - 1);
  else releaseUnowned(guest, word);
}

/** What it was made to refer to, alive or not. */
function referent(guest: Guest, location: Address): Address {
  const word = guest.memory.pointer(location);
  return cells(guest).get(word)?.object ?? word;
}

function loadWeak(guest: Guest, location: Address): Address {
  const word = guest.memory.pointer(location);
  const cell = cells(guest).get(word);
  return retain(guest, cell ? cell.load() : word === 0 || isDeiniting(guest, word) ? 0 : word);
}

function loadUnowned(guest: Guest, location: Address): Address {
  const object = referent(guest, location);
  return object && (loadWeak(guest, location) || abortDanglingUnowned(object));
}

function family(prefix: string, load: typeof loadWeak): Exports {
  const sources: Record<string, typeof wordFor> = {
    "": wordFor,
    Copy: copyOf,
    Take: (guest, location) => guest.memory.pointer(location),
  };
  const stores = Object.entries(sources).flatMap(([source, read]) =>
    ["Init", "Assign"].map((action) => [
      prefix + source + action,
      hostFunction([ptr, ptr], ptr, (guest, location, from) => {
        const word = read(guest, from);
        if (action === "Assign") destroy(guest, location);
        guest.memory.setPointer(location, word);
        return location;
      }),
    ]),
  );
  return {
    ...Object.fromEntries(stores),
    [`${prefix}Destroy`]: hostFunction([ptr], none, destroy),
    [`${prefix}LoadStrong`]: hostFunction([ptr], ptr, load),
    [`${prefix}TakeStrong`]: hostFunction([ptr], ptr, (guest, location) => {
      const object = load(guest, location);
      destroy(guest, location);
      return object;
    }),
  };
}

export const weakFunctions: Exports = {
  ...family("swift_weak", loadWeak),
  ...family("swift_unknownObjectWeak", loadWeak),
  ...family("swift_unknownObjectUnowned", loadUnowned),
  swift_unknownObjectUnownedIsEqual: hostFunction(
    [ptr, ptr],
    bool,
    (guest, location, object) => referent(guest, location) === object,
  ),
};
