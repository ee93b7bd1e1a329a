import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  type HostFunction,
  hostFunction,
  int,
  none,
  ptr,
  sizeT,
  struct,
} from "@premain/phase/guest";
import { type ByteString, toByteString } from "../../text.ts";
import { libcxxStd, resultAddress, returningThis, type Scope } from "../abi/mangling.ts";
import { assignString, GuestString, makeString } from "../std/guest-string.ts";
import { comparePaths, elementsOf, namesOf, normalPath, relativePath } from "./elements.ts";

export const filesystem: Scope = libcxxStd.nested("__fs").nested("filesystem");

const stringView = struct("string_view", { data: ptr, size: sizeT });

/** A `path` is only its string. */
export function textOf(guest: Guest, path: Address): ByteString {
  return new GuestString(guest, path).text;
}

type Range = readonly [start: number, end: number];

/** A function that gives a view of a part of the path. */
function part(find: (path: string) => Range): HostFunction {
  return hostFunction([ptr], stringView, (guest, self) => {
    const { data, text } = new GuestString(guest, self);
    const [start, end] = find(text);
    return { data: data + start, size: end - start };
  });
}

const filename = (path: string): Range => [path.lastIndexOf("/") + 1, path.length];

function extensionStart(path: string): number {
  const [start] = filename(path);
  const dot = path.lastIndexOf(".");
  return dot > start && path.slice(start) !== ".." ? dot : path.length;
}

const rootDirectory = part((path) => [0, Number(path.startsWith("/"))]);

/** The fields of a `path::iterator`, after the element that it holds. */
const Field = { path: 24, entry: 32, state: 48, size: 56 } as const;
const Place = { inRoot: 3, inNames: 4, inTrailingSeparator: 5, atEnd: 6 } as const;

/** Moves to an element, which `choose` picks from the index of the present one and their number. */
function moveIterator(
  guest: Guest,
  iterator: Address,
  choose: (index: number, count: number) => number,
): GuestTask {
  const { memory } = guest;
  const { data, text } = new GuestString(guest, memory.pointer(iterator + Field.path));
  const elements = elementsOf(text);
  const present = elements.findIndex(({ start }) => data + start === memory.pointer(iterator + Field.entry));
  const element = elements[choose(present < 0 ? elements.length : present, elements.length)];
  const entry =
    element === undefined
      ? { data: 0, size: 0 }
      : { data: data + element.start, size: element.end - element.start };
  const inside =
    element?.name === "/" ? Place.inRoot : element?.name === "" ? Place.inTrailingSeparator : Place.inNames;
  memory.store(stringView, iterator + Field.entry, entry);
  memory.setU8(iterator + Field.state, element === undefined ? Place.atEnd : inside);
  return assignString(guest, iterator, element?.name ?? "");
}

function newIterator(choose: (index: number, count: number) => number): HostFunction {
  return hostFunction([ptr], none, (guest, self) => {
    const iterator = resultAddress(guest);
    guest.memory.fill(iterator, 0, Field.size);
    guest.memory.setPointer(iterator + Field.path, self);
    return moveIterator(guest, iterator, choose);
  });
}

/** `std::filesystem::path`. */
export const pathHeader: Exports = {
  ...filesystem.nested("path").define({
    "__root_name() const": part(() => [0, 0]),
    "__root_directory() const": rootDirectory,
    "__root_path_raw() const": rootDirectory,
    "__relative_path() const": part((path) => [path.length - path.replace(/^\/+/, "").length, path.length]),
    "__parent_path() const": part((path) => [
      0,
      /^\/*$/.test(path) ? path.length : (elementsOf(path).at(-2)?.end ?? 0),
    ]),
    "__filename() const": part(filename),
    "__stem() const": part((path) => [filename(path)[0], extensionStart(path)]),
    "__extension() const": part((path) => [extensionStart(path), path.length]),
    "__compare(NS_17basic_string_viewIcNS_11char_traitsIcEEEE) const": hostFunction(
      [ptr, stringView],
      int,
      (guest, self, { data, size }) =>
        comparePaths(textOf(guest, self), toByteString(guest.memory.bytes(data, size))),
    ),
    "replace_extension(RKS2_)": returningThis([ptr], (guest, self, replacement) => {
      const [path, extension] = [textOf(guest, self), textOf(guest, replacement)];
      return assignString(
        guest,
        self,
        path.slice(0, extensionStart(path)) + extension.replace(/^(?=[^.])/, "."),
      );
    }),
    "lexically_normal() const": hostFunction([ptr], none, (guest, self) =>
      makeString(guest, resultAddress(guest), normalPath(textOf(guest, self))),
    ),
    "lexically_relative(RKS2_) const": hostFunction([ptr, ptr], none, (guest, self, base) =>
      makeString(guest, resultAddress(guest), relativePath(textOf(guest, self), textOf(guest, base))),
    ),
    "begin() const": newIterator(() => 0),
    "end() const": newIterator((_index, count) => count),
  }),
  ...filesystem
    .nested("path")
    .nested("iterator")
    .define({
      "__increment()": returningThis([], (guest, self) => moveIterator(guest, self, (index) => index + 1)),
      "__decrement()": returningThis([], (guest, self) => moveIterator(guest, self, (index) => index - 1)),
    }),
  ...filesystem.define({
    // The standard asks only that equal paths hash alike.
    "hash_value(RKNS1_4pathE)": hostFunction([ptr], sizeT, (guest, path) =>
      [...namesOf(textOf(guest, path)).join("\0")].reduce(
        (hash, letter) => (Math.imul(hash, 31) + letter.charCodeAt(0)) >>> 0,
        0,
      ),
    ),
  }),
};
