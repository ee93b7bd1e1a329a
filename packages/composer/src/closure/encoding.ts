// V8's serialization, with typed arrays kept apart and aligned, so that reading one back copies nothing.
import { Deserializer, Serializer } from "node:v8";

const ALIGNMENT = 8;
interface ViewKind {
  new (buffer: ArrayBuffer, offset: number, length: number): ArrayBufferView;
  readonly BYTES_PER_ELEMENT?: number;
}

const KINDS: readonly ViewKind[] = [
  Uint8Array,
  Int8Array,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  Float32Array,
  Float64Array,
  BigUint64Array,
  BigInt64Array,
  Uint8ClampedArray,
  DataView,
];

const padding = (length: number): Uint8Array => new Uint8Array(-length & (ALIGNMENT - 1));

class Encoder extends Serializer {
  readonly arrays: Uint8Array[] = [];
  size = 0;

  _writeHostObject(view: ArrayBufferView): void {
    const kind = Buffer.isBuffer(view) ? KINDS.length : KINDS.findIndex((each) => view instanceof each);
    if (kind < 0) throw new TypeError("a plan holds an object that cannot be stored");
    for (const field of [kind, this.size, view.byteLength]) this.writeUint32(field);
    const gap = padding(view.byteLength);
    this.arrays.push(new Uint8Array(view.buffer, view.byteOffset, view.byteLength), gap);
    this.size += view.byteLength + gap.length;
  }
}

class Decoder extends Deserializer {
  readonly #arrays: Buffer;

  constructor(values: Buffer, arrays: Buffer) {
    super(values);
    this.#arrays = arrays;
  }

  _readHostObject(): ArrayBufferView {
    const Kind = KINDS[this.readUint32()];
    const offset = this.#arrays.byteOffset + this.readUint32();
    const size = this.readUint32();
    const buffer = this.#arrays.buffer as ArrayBuffer;
    return Kind
      ? new Kind(buffer, offset, size / (Kind.BYTES_PER_ELEMENT ?? 1))
      : Buffer.from(buffer, offset, size);
  }
}

/** The arrays' total size, the arrays, and then the rest. */
export function encode(value: unknown): Buffer {
  const encoder = new Encoder();
  (
    encoder as unknown as { _setTreatArrayBufferViewsAsHostObjects(on: boolean): void }
  )._setTreatArrayBufferViewsAsHostObjects(true);
  encoder.writeHeader();
  encoder.writeValue(value);
  return Buffer.concat([
    new Uint8Array(Float64Array.of(encoder.size).buffer),
    ...encoder.arrays,
    encoder.releaseBuffer(),
  ]);
}

/** `bytes` must start at a multiple of 8 in their buffer. The result's arrays are views of them. */
export function decode(bytes: Buffer): unknown {
  const end = ALIGNMENT + new Float64Array(bytes.buffer, bytes.byteOffset, 1)[0];
  const decoder = new Decoder(bytes.subarray(end), bytes.subarray(ALIGNMENT, end));
  decoder.readHeader();
  return decoder.readValue();
}
