// <mach-o/dyld.h> and <mach-o/getsect.h>

import { fileOf } from "@premain/fixup";
import type { MachO } from "@premain/macho-parser";
import {
  type Address,
  bool,
  type Exports,
  type Guest,
  type GuestTask,
  guestProcess,
  guestState,
  hostFunction,
  int,
  type LoadedImage,
  loader,
  long,
  none,
  ptr,
  uint,
} from "@premain/phase/guest";
import { Command, HEADER_64_SIZE, SEGMENT_64_SIZE } from "../mach-o-writer.ts";
import { keptString } from "./dlfcn.ts";

const SECTION_64_SIZE = 80;

const callbacks = guestState(() => ({ added: [] as Address[], removed: [] as Address[], observing: false }));

function* callEach(guest: Guest, functions: readonly Address[], images: readonly LoadedImage[]): GuestTask {
  for (const callback of [...functions]) {
    for (const { address, slide } of images) yield* guest.call(callback, [ptr, long], none, address, slide);
  }
}

function* register(guest: Guest, list: "added" | "removed", callback: Address): GuestTask {
  const state = callbacks(guest);
  if (!state.observing) {
    state.observing = true;
    yield* loader(guest).observe({
      mapped: (images) => callEach(guest, state.added, images),
      unmapping: (image) => callEach(guest, state.removed, [image]),
    });
  }
  state[list].push(callback);
  if (list === "added") yield* callEach(guest, [callback], imageList(guest));
}

/** Inserted libraries come first. */
function imageList(guest: Guest): LoadedImage[] {
  return loader(guest).images.toSorted((a, b) => Number(b.inserted ?? false) - Number(a.inserted ?? false));
}

function byHeader(guest: Guest, header: Address): { image: LoadedImage; file: MachO } | undefined {
  const image = loader(guest).imageAt(header);
  const file = image && fileOf(guest, image);
  return image && file && { image, file };
}

/** Finds a section's record among the load commands in guest memory, since callers keep the pointer. */
function sectionRecord(guest: Guest, header: Address, segmentName: Address, sectionName: Address): Address {
  const { memory } = guest;
  const same = (stored: Address, wanted: Address): boolean =>
    memory.cString(stored, 16) === memory.cString(wanted, 16);
  for (const segment of segmentRecords(guest, header)) {
    for (let index = 0; index < memory.u32(segment + 64); index++) {
      const section = segment + SEGMENT_64_SIZE + index * SECTION_64_SIZE;
      if (same(section, sectionName) && same(section + 16, segmentName)) return section;
    }
  }
  return 0;
}

function* segmentRecords({ memory }: Guest, header: Address): Generator<Address> {
  const end = header + HEADER_64_SIZE + memory.u32(header + 20);
  for (
    let command = header + HEADER_64_SIZE;
    command < end;
    command += Math.max(memory.u32(command + 4), 8)
  ) {
    if (memory.u32(command) === Command.segment64) yield command;
  }
}

function segmentRecord(guest: Guest, header: Address, name: Address): Address {
  const wanted = guest.memory.cString(name, 16);
  return (
    [...segmentRecords(guest, header)].find((segment) => guest.memory.cString(segment + 8, 16) === wanted) ??
    0
  );
}

/** A record's slid address, with its size stored through `sizeOut`. `field` is where its address and size lie. */
function dataOf(guest: Guest, header: Address, record: Address, field: number, sizeOut: Address): Address {
  guest.memory.setPointer(sizeOut, record && guest.memory.pointer(record + field + 8));
  return record && guest.memory.pointer(record + field) + (loader(guest).imageAt(header)?.slide ?? 0);
}

const mainHeader = (guest: Guest): Address => loader(guest).image(0).address;

export const dyldH: Exports = {
  _dyld_image_count: hostFunction([], uint, (guest) => loader(guest).images.length),
  _dyld_get_image_header: hostFunction(
    [uint],
    ptr,
    (guest, index) => imageList(guest).at(index)?.address ?? 0,
  ),
  _dyld_get_image_vmaddr_slide: hostFunction(
    [uint],
    long,
    (guest, index) => imageList(guest).at(index)?.slide ?? 0,
  ),
  _dyld_get_image_name: hostFunction([uint], ptr, (guest, index) => {
    const image = imageList(guest).at(index);
    return image ? keptString(guest, image.path) : 0;
  }),
  _dyld_get_image_slide: hostFunction(
    [ptr],
    long,
    (guest, header) => loader(guest).imageAt(header)?.slide ?? 0,
  ),
  _dyld_get_prog_image_header: hostFunction([], ptr, mainHeader),
  dyld_image_header_containing_address: hostFunction(
    [ptr],
    ptr,
    (guest, address) => loader(guest).symbolAt(address)?.image.address ?? 0,
  ),
  dyld_image_path_containing_address: hostFunction([ptr], ptr, (guest, address) => {
    const image = loader(guest).symbolAt(address)?.image;
    return image ? keptString(guest, image.path) : 0;
  }),
  _dyld_get_image_uuid: hostFunction([ptr, ptr], bool, (guest, header, out) => {
    const uuid = byHeader(guest, header)?.file.uuid;
    if (uuid) guest.memory.write(out, Buffer.from(uuid.replaceAll("-", ""), "hex"));
    return uuid !== undefined;
  }),
  dyld_get_program_sdk_version: hostFunction([], uint, (guest) => loader(guest).image(0).file?.sdk ?? 0),
  dyld_get_program_min_os_version: hostFunction([], uint, (guest) => loader(guest).image(0).file?.minOS ?? 0),

  _dyld_register_func_for_add_image: hostFunction([ptr], none, (guest, callback) =>
    register(guest, "added", callback),
  ),
  _dyld_register_func_for_remove_image: hostFunction([ptr], none, (guest, callback) =>
    register(guest, "removed", callback),
  ),

  _NSGetExecutablePath: hostFunction([ptr, ptr], int, (guest, buffer, sizePointer) => {
    const path = Buffer.from(`${guestProcess(guest).executable}\0`);
    if (guest.memory.u32(sizePointer) < path.length) {
      guest.memory.setU32(sizePointer, path.length);
      return -1;
    }
    guest.memory.write(buffer, path);
    return 0;
  }),

  getsectbynamefromheader_64: hostFunction([ptr, ptr, ptr], ptr, sectionRecord),
  getsectbyname: hostFunction([ptr, ptr], ptr, (guest, segment, section) =>
    sectionRecord(guest, mainHeader(guest), segment, section),
  ),
  getsegbyname: hostFunction([ptr], ptr, (guest, name) => segmentRecord(guest, mainHeader(guest), name)),
  getsectiondata: hostFunction([ptr, ptr, ptr, ptr], ptr, (guest, header, segment, section, sizeOut) =>
    dataOf(guest, header, sectionRecord(guest, header, segment, section), 32, sizeOut),
  ),
  getsegmentdata: hostFunction([ptr, ptr, ptr], ptr, (guest, header, name, sizeOut) =>
    dataOf(guest, header, segmentRecord(guest, header, name), 24, sizeOut),
  ),
};
