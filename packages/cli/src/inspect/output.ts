import { InputError } from "@premain/phase";
import { printable } from "../terminal.ts";

/** Takes the next piece of output. It may keep the bytes. */
export type Write = (chunk: Uint8Array) => void;

const CHUNK_SIZE = 1 << 16;

/** Gathers lines into large writes. */
export class Output {
  readonly #write: Write;
  readonly #limit: number;
  #written = 0;
  #pending = "";

  /** A crafted file can name one long string a million times, so output has a limit. */
  constructor(write: Write, limit: number) {
    this.#write = write;
    this.#limit = limit;
  }

  line(text = ""): void {
    this.raw(`${printable(text)}\n`);
  }

  /** Text that is known to be printable. */
  raw(text: string): void {
    this.#pending += text;
    if (this.#pending.length >= CHUNK_SIZE) this.flush();
  }

  bytes(chunk: Uint8Array): void {
    this.flush();
    this.#send(chunk);
  }

  flush(): void {
    if (this.#pending !== "") this.#send(Buffer.from(this.#pending));
    this.#pending = "";
  }

  #send(chunk: Uint8Array): void {
    this.#written += chunk.length;
    if (this.#written > this.#limit)
      throw new InputError(`the listing is over its limit of ${this.#limit} bytes for a file of this size`);
    this.#write(chunk);
  }
}
