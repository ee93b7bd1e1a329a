import {
  type Address,
  type Guest,
  type GuestTask,
  type InstanceState,
  instanceState,
  sizeT,
} from "@premain/phase/guest";
import { asBuffer, viewBytes, writeBytes } from "../support/buffers.ts";
import { send, sendFor } from "../support/messages.ts";
import { autorelease, newInstance, peek } from "../support/objects.ts";

export interface DataState {
  /** The bytes are in guest memory, since the guest is given their address. */
  address: Address;
  length: number;
  capacity: number;
  /** Gives the bytes back to whoever lent them. Without it, they are a heap block. */
  giveBack?: () => GuestTask;
}

export const dataState: InstanceState<DataState> = instanceState<DataState>(() => ({
  address: 0,
  length: 0,
  capacity: 0,
}));

/** New bytes are zero. */
export function resizeData(guest: Guest, state: DataState, length: number): void {
  if (length > state.capacity) {
    const capacity = Math.max(length, state.capacity * 2);
    const address = guest.heap.allocate(capacity);
    writeBytes(guest, address, viewBytes(guest, state.address, state.length));
    guest.heap.free(state.address);
    Object.assign(state, { address, capacity });
  } else if (length > state.length) guest.memory.fill(state.address + state.length, 0, length - state.length);
  state.length = length;
}

export function fillData(guest: Guest, state: DataState, bytes: Uint8Array): void {
  resizeData(guest, state, bytes.length);
  writeBytes(guest, state.address, bytes);
}

/** With one reference. */
export function newData(guest: Guest, bytes: Uint8Array, mutable = false): Address {
  const data = newInstance(guest, mutable ? "NSConcreteMutableData" : "NSConcreteData");
  fillData(guest, dataState(guest, data), bytes);
  return data;
}

/** Autoreleased, or nil for `undefined`. */
export function makeData(guest: Guest, bytes: Uint8Array | undefined): Address {
  return bytes === undefined ? 0 : autorelease(guest, newData(guest, bytes));
}

/** A live view. */
export function* bytesOf(guest: Guest, data: Address): GuestTask<Buffer> {
  const { address, length } = peek(guest, dataState, data) ?? {
    address: yield* send(guest, data, "bytes"),
    length: yield* sendFor(guest, sizeT, data, "length"),
  };
  return asBuffer(viewBytes(guest, address, length));
}
