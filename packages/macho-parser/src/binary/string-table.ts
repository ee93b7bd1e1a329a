import { type ByteView, decodeText } from "./byte-view.ts";

/** Decoding a window costs about as much as decoding this many names one by one. */
const NAMES_BEFORE_WINDOWS = 256;
const WINDOW_SIZE = 1 << 14;

/** C strings by offset. Names are mostly read in stored order, so a listing decodes many at a time. */
export class StringTable {
  readonly #bytes: ByteView;
  #reads = 0;
  #lastOffset = 0;
  #windowStart = 0;
  #windowEnd = 0;
  /** Empty if the window holds more than ASCII, where offsets in bytes and in characters differ. */
  #window = "";

  constructor(bytes: ByteView) {
    this.#bytes = bytes;
  }

  at(offset: number): string {
    const step = offset - this.#lastOffset;
    this.#lastOffset = offset;
    if (offset < this.#windowStart || offset >= this.#windowEnd) {
      const isInOrder = step > 0 && step < WINDOW_SIZE / 16;
      if (!isInOrder || ++this.#reads < NAMES_BEFORE_WINDOWS) return this.#bytes.cString(offset);
      this.#moveWindow(offset);
    }
    const start = offset - this.#windowStart;
    const end = this.#window.indexOf("\0", start);
    return end < 0 ? this.#bytes.cString(offset) : this.#window.slice(start, end);
  }

  #moveWindow(start: number): void {
    const end = Math.min(start + WINDOW_SIZE, this.#bytes.length);
    const text = decodeText(this.#bytes.bytes, start, end);
    this.#window = text.length === end - start ? text : "";
    this.#windowStart = start;
    this.#windowEnd = end;
  }
}
