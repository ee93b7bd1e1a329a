// Where an enum keeps its case. Cases with no payload use the payload's invalid bit patterns, its extra inhabitants,
// and after those the payload's bytes together with a tag that follows them.
import { type Address, type Guest, type GuestTask, immediately } from "@premain/phase/guest";

export const MOST_INHABITANTS = 0x7fff_ffff;

/** Inhabitants count from 1, and 0 is a valid value. */
export interface Inhabitants {
  readonly count: number;
  read(value: Address): GuestTask<number>;
  write(value: Address, inhabitant: number): GuestTask;
}

/** Reads a little-endian number from at most four of the bytes. */
function readTag({ memory }: Guest, address: Address, size: number): number {
  return size && memory.bytes(address, Math.min(size, 4)).reduceRight((sum, byte) => sum * 256 + byte, 0);
}

function writeTag({ memory }: Guest, address: Address, size: number, tag: number): void {
  if (size > 4) memory.fill(address, 0, size);
  for (let byte = 0; byte < Math.min(size, 4); byte++)
    memory.setU8(address + byte, (tag >>> (8 * byte)) & 0xff);
}

/** The tag that follows a payload area. */
export class TagLayout {
  readonly tags: number;
  readonly bytes: number;
  readonly #payloadSize: number;
  readonly #payloadCases: number;
  readonly #casesPerTag: number;

  constructor(payloadSize: number, payloadCases: number, emptyCases: number) {
    this.#payloadSize = payloadSize;
    this.#payloadCases = payloadCases;
    this.#casesPerTag = 256 ** Math.min(payloadSize, 4);
    this.tags = payloadCases + Math.ceil(Math.max(emptyCases, 0) / this.#casesPerTag);
    this.bytes = this.tags <= 1 ? 0 : this.tags < 256 ? 1 : this.tags < 65536 ? 2 : 4;
  }

  /** For an enum with several payloads: the tags that no case has, from the highest down. */
  spareTags(guest: Guest): Inhabitants {
    const { bytes } = this;
    const count = Math.min(256 ** bytes - this.tags, MOST_INHABITANTS);
    return {
      count,
      read: (value) =>
        immediately(() => {
          const inhabitant = 256 ** bytes - readTag(guest, value + this.#payloadSize, bytes);
          return inhabitant <= count ? inhabitant : 0;
        }),
      write: (value, inhabitant) =>
        immediately(() => writeTag(guest, value + this.#payloadSize, bytes, -inhabitant)),
    };
  }

  /** Cases with payloads are numbered first. */
  readCase(guest: Guest, value: Address): number {
    const tag = readTag(guest, value + this.#payloadSize, this.bytes);
    if (tag < this.#payloadCases) return tag;
    const earlier = this.#payloadCases + (tag - this.#payloadCases) * this.#casesPerTag;
    return earlier + readTag(guest, value, this.#payloadSize);
  }

  writeCase(guest: Guest, value: Address, index: number): void {
    const empty = index - this.#payloadCases;
    if (empty >= 0) writeTag(guest, value, this.#payloadSize, empty % this.#casesPerTag);
    const tag = empty < 0 ? index : this.#payloadCases + Math.floor(empty / this.#casesPerTag);
    writeTag(guest, value + this.#payloadSize, this.bytes, tag);
  }
}

export interface Payload {
  readonly size: number;
  readonly inhabitants?: Inhabitants;
}

/** 0 is the payload's case. */
export function* readSinglePayloadCase(
  guest: Guest,
  { size, inhabitants }: Payload,
  value: Address,
  emptyCases: number,
): GuestTask<number> {
  const spare = inhabitants?.count ?? 0;
  const tagged = new TagLayout(size, 1, emptyCases - spare).readCase(guest, value);
  if (tagged > 0) return spare + tagged;
  return inhabitants && spare > 0 ? yield* inhabitants.read(value) : 0;
}

export function* writeSinglePayloadCase(
  guest: Guest,
  { size, inhabitants }: Payload,
  value: Address,
  index: number,
  emptyCases: number,
): GuestTask {
  const spare = inhabitants?.count ?? 0;
  new TagLayout(size, 1, emptyCases - spare).writeCase(guest, value, Math.max(index - spare, 0));
  if (inhabitants && index > 0 && index <= spare) yield* inhabitants.write(value, index);
}
